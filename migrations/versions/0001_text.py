"""Text and its counts.

Big tables have no keys, and counts are signed changes that the views add up.
Word ids start at 1 and are never reused.
"""

from alembic import op

revision = "0001"
down_revision = None

_STATEMENTS = [
    "CREATE TABLE store_setting (name VARCHAR NOT NULL, value VARCHAR NOT NULL)",
    "CREATE TABLE store_corpus (id INTEGER NOT NULL, name VARCHAR NOT NULL)",
    # `options` are the reading options, as JSON.
    "CREATE TABLE store_folder (path VARCHAR NOT NULL, options VARCHAR NOT NULL)",
    """CREATE TABLE store_file (
        id INTEGER NOT NULL, path VARCHAR NOT NULL, corpus INTEGER NOT NULL, options VARCHAR NOT NULL,
        signature VARCHAR NOT NULL, digest VARCHAR NOT NULL,
        documents BIGINT NOT NULL, passages BIGINT NOT NULL, tokens BIGINT NOT NULL, parsed BOOLEAN NOT NULL)""",
    """CREATE TABLE store_problem (
        path VARCHAR NOT NULL, signature VARCHAR NOT NULL, options VARCHAR NOT NULL,
        outcome VARCHAR NOT NULL, reason VARCHAR NOT NULL)""",
    # A passage is a document, or a piece of a long one. Compressing the text would slow a build by a tenth.
    """CREATE TABLE store_passage (
        file INTEGER NOT NULL, number BIGINT NOT NULL, document BIGINT NOT NULL,
        ids INTEGER[] NOT NULL, text VARCHAR USING COMPRESSION uncompressed)""",
    "CREATE TABLE store_word (id INTEGER NOT NULL, word VARCHAR NOT NULL)",
    # `lemmas` counts uses as a lemma in parsed text. `moved` counts tokens added plus tokens removed.
    """CREATE TABLE store_count (
        corpus INTEGER NOT NULL, word INTEGER NOT NULL,
        count BIGINT NOT NULL, lemmas BIGINT NOT NULL, moved BIGINT NOT NULL)""",
    # Each unordered pair is stored under its higher id; `weight` is scaled by the setting `weight_scale`.
    """CREATE TABLE store_pair (
        corpus INTEGER NOT NULL, word INTEGER NOT NULL, context INTEGER NOT NULL,
        count BIGINT NOT NULL, weight BIGINT NOT NULL)""",
    # One row a token of parsed text; `head` is a token number in the same file, and 0 for a root.
    """CREATE TABLE store_arc (
        file INTEGER NOT NULL, document BIGINT NOT NULL, token BIGINT NOT NULL, lemma INTEGER NOT NULL,
        head BIGINT NOT NULL, head_lemma INTEGER NOT NULL, relation VARCHAR NOT NULL)""",
    """CREATE VIEW files AS
        SELECT c.name AS corpus, f.path, f.documents, f.tokens
        FROM store_file f JOIN store_corpus c ON c.id = f.corpus""",
    """CREATE VIEW documents AS
        SELECT c.name AS corpus, f.path, p.document, p.tokens
        FROM (SELECT file, document, sum(len(ids))::BIGINT AS tokens FROM store_passage GROUP BY file, document) p
        JOIN store_file f ON f.id = p.file JOIN store_corpus c ON c.id = f.corpus""",
    """CREATE VIEW passages AS
        SELECT c.name AS corpus, f.path, p.document, p.number + 1 AS passage, p.text
        FROM store_passage p JOIN store_file f ON f.id = p.file JOIN store_corpus c ON c.id = f.corpus""",
    """CREATE VIEW tokens AS
        WITH starts AS (
            SELECT file, number,
                   (sum(size) OVER (PARTITION BY file, document ORDER BY number) - size)::BIGINT AS start
            FROM (SELECT file, document, number, len(ids) AS size FROM store_passage))
        SELECT t.corpus, t.path, t.document, t.start + t.place AS position, w.word
        FROM (
            SELECT c.name AS corpus, f.path, p.document, s.start,
                   unnest(p.ids) AS id, unnest(range(1, len(p.ids) + 1)) AS place
            FROM store_passage p JOIN starts s ON s.file = p.file AND s.number = p.number
            JOIN store_file f ON f.id = p.file JOIN store_corpus c ON c.id = f.corpus) t
        JOIN store_word w ON w.id = t.id""",
    """CREATE VIEW words AS
        SELECT w.word, sum(n.count)::BIGINT AS count
        FROM store_count n JOIN store_word w ON w.id = n.word
        GROUP BY w.word HAVING sum(n.count) <> 0""",
    """CREATE VIEW corpus_words AS
        SELECT c.name AS corpus, w.word, sum(n.count)::BIGINT AS count
        FROM store_count n JOIN store_word w ON w.id = n.word JOIN store_corpus c ON c.id = n.corpus
        GROUP BY c.name, w.word HAVING sum(n.count) <> 0""",
    """CREATE VIEW cooccurrences AS
        SELECT c.name AS corpus, w.word, x.word AS context, sum(p.count)::BIGINT AS count,
               sum(p.weight)::DOUBLE
                   / (SELECT value::DOUBLE FROM store_setting WHERE name = 'weight_scale') AS weight
        FROM (SELECT corpus, word, context, count, weight FROM store_pair
              UNION ALL
              SELECT corpus, context, word, count, weight FROM store_pair WHERE word <> context) p
        JOIN store_word w ON w.id = p.word JOIN store_word x ON x.id = p.context
        JOIN store_corpus c ON c.id = p.corpus
        GROUP BY c.name, w.word, x.word HAVING sum(p.count) <> 0""",
    """CREATE VIEW arcs AS
        SELECT c.name AS corpus, w.word, a.relation, x.word AS neighbour, count(*) AS count
        FROM (SELECT file, head_lemma AS word, relation, lemma AS neighbour FROM store_arc WHERE head <> 0
              UNION ALL
              SELECT file, lemma, relation || '-1', head_lemma FROM store_arc WHERE head <> 0) a
        JOIN store_word w ON w.id = a.word JOIN store_word x ON x.id = a.neighbour
        JOIN store_file f ON f.id = a.file JOIN store_corpus c ON c.id = f.corpus
        GROUP BY c.name, w.word, a.relation, x.word""",
]


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
