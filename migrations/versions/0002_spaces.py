"""Spaces, their bases and their vectors."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STATEMENTS = [
    # `shape` says which table holds the rows. `settings` are the user's and `state` is the worker's, as JSON.
    """CREATE TABLE store_space (
        id INTEGER NOT NULL, name VARCHAR NOT NULL, kind VARCHAR NOT NULL, shape VARCHAR NOT NULL,
        min_count BIGINT NOT NULL, dimensions INTEGER NOT NULL,
        settings VARCHAR NOT NULL, state VARCHAR NOT NULL)""",
    # A space's basis: named arrays in NumPy's .npy format, cut into parts.
    """CREATE TABLE store_array (
        space INTEGER NOT NULL, name VARCHAR NOT NULL, part INTEGER NOT NULL,
        bytes BLOB USING COMPRESSION uncompressed)""",
    # `moved` is the word's total in store_count when the row was computed. A vector counts in 32,767ths.
    """CREATE TABLE store_vector (
        space INTEGER NOT NULL, word INTEGER NOT NULL, moved BIGINT NOT NULL,
        vector SMALLINT[] NOT NULL USING COMPRESSION uncompressed)""",
    # Density operators: a low-rank factor at one byte a number, and the scale of each of its rows.
    """CREATE TABLE store_factor (
        space INTEGER NOT NULL, word INTEGER NOT NULL, moved BIGINT NOT NULL,
        factor BLOB USING COMPRESSION uncompressed, scales FLOAT[] NOT NULL, measures FLOAT[] NOT NULL)""",
    # Signed changes to sparse integer vectors.
    """CREATE TABLE store_entry (
        space INTEGER NOT NULL, word INTEGER NOT NULL, dimension INTEGER NOT NULL, value BIGINT NOT NULL)""",
    # A sparse file's vectors hold only their non-zeros, at `places`.
    """CREATE TABLE store_imported (
        space INTEGER NOT NULL, position INTEGER NOT NULL, word VARCHAR NOT NULL,
        vector FLOAT[] NOT NULL, places INTEGER[])""",
    # A slot is a dimension counted from 1, with the entry's sign.
    "CREATE TABLE store_index_vector (space INTEGER NOT NULL, word INTEGER NOT NULL, slots INTEGER[] NOT NULL)",
    "CREATE TABLE store_given_vector (space INTEGER NOT NULL, word VARCHAR NOT NULL, slots INTEGER[] NOT NULL)",
    """CREATE VIEW store_total AS
        SELECT w.id, w.word, n.count
        FROM (SELECT word, sum(count) AS count FROM store_count GROUP BY word) n
        JOIN store_word w ON w.id = n.word""",
    """CREATE VIEW index_vectors AS
        SELECT space, word, (abs(slot) - 1)::INTEGER AS dimension, sign(slot)::INTEGER AS sign
        FROM (
            SELECT s.name AS space, t.word, unnest(v.slots) AS slot
            FROM store_index_vector v JOIN store_space s ON s.id = v.space JOIN store_total t ON t.id = v.word
            WHERE t.count > 0 AND NOT EXISTS (
                SELECT 1 FROM store_given_vector g WHERE g.space = v.space AND g.word = t.word)
            UNION ALL
            SELECT s.name, g.word, unnest(g.slots)
            FROM store_given_vector g JOIN store_space s ON s.id = g.space)""",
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
            FROM (SELECT space, word, dimension::BIGINT AS dimension, sum(value)::DOUBLE AS value
                  FROM store_entry GROUP BY space, word, dimension)
            GROUP BY space, word) e ON e.space = v.space AND e.word = v.word
        WHERE s.shape = 'sparse' AND t.count >= s.min_count""",
]


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
