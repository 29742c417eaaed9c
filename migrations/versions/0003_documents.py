"""Documents with ids and fields, pairs that need no adding up to be glanced at, and how each file was reached."""

from alembic import op

revision = "0003"
down_revision = "0002"

_VIEWS = ("files", "documents", "passages", "tokens", "cooccurrences", "arcs", "vectors")
_RENAMED = ("store_corpus", "store_file", "store_passage", "store_arc", "store_pair")
_SCALE = "(SELECT value::BIGINT FROM store_setting WHERE name = 'weight_scale')"

_TABLES = [
    # `pairs` and `pair_changes` are its rows in the two tables of pairs.
    """CREATE TABLE store_corpus (
        id INTEGER NOT NULL, name VARCHAR NOT NULL, files BIGINT NOT NULL, documents BIGINT NOT NULL,
        tokens BIGINT NOT NULL, pairs BIGINT NOT NULL, pair_changes BIGINT NOT NULL)""",
    # `route` is the path through links: empty for a file met under its own name, and null if that is not known.
    """CREATE TABLE store_file (
        id INTEGER NOT NULL, path VARCHAR NOT NULL, corpus INTEGER NOT NULL, options VARCHAR NOT NULL,
        signature VARCHAR NOT NULL, digest VARCHAR NOT NULL, documents BIGINT NOT NULL, tokens BIGINT NOT NULL,
        route VARCHAR, reader VARCHAR NOT NULL, fields VARCHAR NOT NULL)""",
    # Keys rise and are never reused. File 0 is none. `passage` counts those before the document in its file.
    # `meta` is a JSON object, and `dated` a JSON list of its fields that are dates.
    """CREATE TABLE store_document (
        key BIGINT NOT NULL, corpus INTEGER NOT NULL, file INTEGER NOT NULL, number BIGINT NOT NULL,
        passage BIGINT NOT NULL, tokens BIGINT NOT NULL, id VARCHAR, meta VARCHAR NOT NULL, dated VARCHAR)""",
    # `number` and `start` count the passages and the tokens before it in its document.
    """CREATE TABLE store_passage (
        document BIGINT NOT NULL, number BIGINT NOT NULL, start BIGINT NOT NULL,
        ids INTEGER[] NOT NULL, text VARCHAR USING COMPRESSION zstd)""",
    # `token` counts from 1 in the document, and so does `head`, which is 0 for a root.
    # `form` is a hash of the word that the text has there, or 0 if that is not known.
    """CREATE TABLE store_arc (
        document BIGINT NOT NULL, token BIGINT NOT NULL, lemma INTEGER NOT NULL,
        head BIGINT NOT NULL, head_lemma INTEGER NOT NULL, relation VARCHAR NOT NULL, form INTEGER NOT NULL)""",
    # Each pair once, under its higher id; then signed changes since. A single use has a distance for a weight.
    *(
        f"""CREATE TABLE {name} (
            corpus INTEGER NOT NULL, word INTEGER NOT NULL, context INTEGER NOT NULL,
            count BIGINT NOT NULL, weight BIGINT NOT NULL, distance TINYINT NOT NULL)"""
        for name in ("store_pair", "store_pair_change")
    ),
    "ALTER TABLE store_problem ADD COLUMN route VARCHAR",
    "ALTER TABLE store_problem ADD COLUMN digest VARCHAR DEFAULT ''",
    "ALTER TABLE store_problem ADD COLUMN readers VARCHAR DEFAULT ''",
    *(f"ALTER TABLE {name} RENAME COLUMN moved TO churn" for name in ("store_count", "store_vector", "store_factor")),
]

_ROWS = [
    """INSERT INTO store_file
        SELECT id, path, corpus, options, signature, digest, documents, tokens, NULL,
               CASE WHEN parsed THEN 'parsed 1' ELSE '' END, '{}'
        FROM earlier_store_file""",
    """INSERT INTO store_document
        SELECT row_number() OVER (ORDER BY file, document) AS key, f.corpus, file, document, passage, p.tokens,
               NULL, '{}', NULL
        FROM (SELECT file, document, min(number) AS passage, sum(len(ids)) AS tokens
              FROM earlier_store_passage GROUP BY file, document) p
        JOIN store_file f ON f.id = p.file ORDER BY key""",
    """INSERT INTO store_passage
        SELECT d.key, p.number - d.passage AS place, s.start, p.ids, p.text
        FROM earlier_store_passage p JOIN store_document d ON d.file = p.file AND d.number = p.document
        JOIN (SELECT file, number, sum(size) OVER (PARTITION BY file, document ORDER BY number) - size AS start
              FROM (SELECT file, document, number, len(ids) AS size FROM earlier_store_passage)) s
          ON s.file = p.file AND s.number = p.number
        ORDER BY d.key, place""",
    """INSERT INTO store_arc
        SELECT d.key, a.token - before AS place, a.lemma, CASE WHEN a.head = 0 THEN 0 ELSE a.head - before END,
               a.head_lemma, a.relation, 0
        FROM earlier_store_arc a JOIN store_document d ON d.file = a.file AND d.number = a.document
        JOIN (SELECT file, document, min(token) - 1 AS before FROM earlier_store_arc GROUP BY file, document) b
          ON b.file = a.file AND b.document = a.document
        ORDER BY d.key, place""",
    # The rows of a corpus that is gone add up to nothing.
    """INSERT INTO store_pair_change
        SELECT *, 0 FROM earlier_store_pair WHERE corpus IN (SELECT corpus FROM store_file)""",
    """INSERT INTO store_corpus
        SELECT c.id, c.name, files, documents, tokens, 0, (SELECT count(*) FROM store_pair_change WHERE corpus = c.id)
        FROM earlier_store_corpus c JOIN (
            SELECT corpus, count(*) AS files, sum(documents) AS documents, sum(tokens) AS tokens
            FROM store_file GROUP BY corpus) f ON f.corpus = c.id""",
    "UPDATE store_setting SET name = 'churn' WHERE name = 'moved'",
    # A new stamp, so that no cache of the earlier format is taken for this one's.
    """UPDATE store_setting SET value = '"u' || value[2:] WHERE name = 'stamp'""",
    """INSERT INTO store_setting
        SELECT 'next_document', (count(*) + 1)::VARCHAR FROM store_document
        UNION ALL SELECT 'homes', '[""]' WHERE EXISTS (FROM store_file)""",
    """UPDATE store_space SET state = replace(replace(state, '"moved"', '"churn"'), '"fit"', '"token"')""",
]

_LABELS = """(
    SELECT d.key, c.name AS corpus, f.path, nullif(d.number, 0) AS document, d.passage, d.tokens,
           coalesce(d.id, f.path || '#' || d.number) AS id, d.meta
    FROM store_document d JOIN store_corpus c ON c.id = d.corpus LEFT JOIN store_file f ON f.id = d.file)"""


def _cooccurrences(word: str, context: str, condition: str) -> str:
    """The pairs seen from one side. Only the changes are added up before the first row comes."""
    weight = f"p.weight + CASE WHEN p.distance > 0 THEN p.count * ({_SCALE} // p.distance) ELSE 0 END"

    def rows(table: str) -> str:
        return f"""SELECT w.word, p.corpus, p.{context} AS context, p.count, {weight} AS weight
            FROM {table} p JOIN store_word w ON w.id = p.{word} WHERE {condition}"""

    return f"""
        SELECT c.name AS corpus, t.word, x.word AS context, t.count, t.weight::DOUBLE / {_SCALE} AS weight
        FROM (SELECT word, corpus, context, (coalesce(b.count, 0) + coalesce(n.count, 0))::BIGINT AS count,
                     coalesce(b.weight, 0) + coalesce(n.weight, 0) AS weight
              FROM ({rows("store_pair")}) b
              FULL JOIN (SELECT word, corpus, context, sum(count)::BIGINT AS count, sum(weight)::BIGINT AS weight
                         FROM ({rows("store_pair_change")}) GROUP BY word, corpus, context) n
              USING (word, corpus, context)) t
        JOIN store_word x ON x.id = t.context JOIN store_corpus c ON c.id = t.corpus
        WHERE t.count <> 0"""


_NEW_VIEWS = [
    """CREATE VIEW files AS
        SELECT c.name AS corpus, f.path, f.documents, f.tokens
        FROM store_file f JOIN store_corpus c ON c.id = f.corpus""",
    f"CREATE VIEW documents AS SELECT corpus, path, document, tokens, id, meta::JSON AS meta FROM {_LABELS}",
    f"""CREATE VIEW passages AS
        SELECT d.corpus, d.path, d.document, d.passage + p.number + 1 AS passage, p.text, d.id
        FROM store_passage p JOIN {_LABELS} d ON d.key = p.document""",
    # The words are packed and unpacked so that the planner, which cannot tell how many tokens there are, hashes them.
    f"""CREATE VIEW tokens AS
        SELECT t.corpus, t.path, t.document, t.start + t.place AS position, w.word, t.id
        FROM (
            SELECT d.corpus, d.path, d.document, d.id, p.start,
                   unnest(p.ids) AS token, unnest(range(1, len(p.ids) + 1)) AS place
            FROM store_passage p JOIN {_LABELS} d ON d.key = p.document) t
        JOIN (SELECT unnest(list(id)) AS id, unnest(list(word)) AS word FROM store_word) w ON w.id = t.token""",
    f"""CREATE VIEW cooccurrences AS {_cooccurrences("word", "context", "true")}
        UNION ALL {_cooccurrences("context", "word", "p.word <> p.context")}""",
    """CREATE VIEW arcs AS
        SELECT c.name AS corpus, w.word, a.relation, x.word AS neighbour, count(*) AS count
        FROM (SELECT document, head_lemma AS word, relation, lemma AS neighbour FROM store_arc WHERE head <> 0
              UNION ALL
              SELECT document, lemma, relation || '-1', head_lemma FROM store_arc WHERE head <> 0) a
        JOIN store_word w ON w.id = a.word JOIN store_word x ON x.id = a.neighbour
        JOIN store_document d ON d.key = a.document JOIN store_corpus c ON c.id = d.corpus
        GROUP BY c.name, w.word, a.relation, x.word""",
    """CREATE VIEW vectors AS
        SELECT s.name AS space, t.word, list_transform(v.vector, lambda x: x::DOUBLE / 32767) AS vector
        FROM store_vector v JOIN store_space s ON s.id = v.space JOIN store_total t ON t.id = v.word
        WHERE t.count >= s.min_count
        UNION ALL
        SELECT s.name, i.word, CASE WHEN i.places IS NULL THEN i.vector::DOUBLE[] ELSE
               list_transform(range(s.dimensions), lambda d: coalesce(i.vector[list_position(i.places, d)], 0))
               END::DOUBLE[]
        FROM store_imported i JOIN store_space s ON s.id = i.space
        UNION ALL
        SELECT s.name, t.word,
               list_transform(range(s.dimensions), lambda d: coalesce(e.amounts[list_position(e.places, d)], 0))
        FROM store_index_vector v JOIN store_space s ON s.id = v.space JOIN store_total t ON t.id = v.word
        LEFT JOIN (
            SELECT space, word, list(dimension) AS places, list(value) AS amounts
            FROM (SELECT e.space, w.word, e.dimension::BIGINT AS dimension, sum(e.value)::DOUBLE AS value
                  FROM store_entry e JOIN store_word w ON w.id = e.word GROUP BY e.space, w.word, e.dimension)
            GROUP BY space, word) e ON e.space = v.space AND e.word = t.word
        WHERE s.shape = 'sparse' AND t.count >= s.min_count""",
]


def upgrade() -> None:
    statements = [
        *(f"DROP VIEW {name}" for name in _VIEWS),
        *(f"ALTER TABLE {name} RENAME TO earlier_{name}" for name in _RENAMED),
        *_TABLES,
        *_ROWS,
        *(f"DROP TABLE earlier_{name}" for name in _RENAMED),
        *_NEW_VIEWS,
    ]
    for statement in statements:
        op.get_bind().exec_driver_sql(statement)
