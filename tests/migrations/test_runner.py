import duckdb
import pytest
from support import assert_sound, select, topical, views, write

from lexspace import Index, LexspaceError
from lexspace.migrations import runner


@pytest.fixture
def earlier(index, corpus, tmp_path):
    """A file at the first revision, filled with real rows."""
    index.ingest(write(corpus / "a", topical(0)))
    path = tmp_path / "earlier.duckdb"
    runner.upgrade(path, runner.revisions()[0])
    with duckdb.connect(path) as connection:
        connection.execute(f"ATTACH '{index.path}' AS full_index (READ_ONLY)")
        for (table,) in connection.execute(
            "SELECT table_name FROM duckdb_tables() WHERE database_name = 'earlier'"
        ).fetchall():
            if table != "alembic_version":
                columns = ", ".join(row[0] for row in connection.execute(f"DESCRIBE {table}").fetchall())
                connection.execute(f"INSERT INTO {table} SELECT {columns} FROM full_index.{table}")
    return path


def test_an_earlier_file_opens_whole(index, earlier):
    opened = Index(earlier)
    opened.space_add("semantic")
    assert select(earlier, "FROM alembic_version") == [(runner.revisions()[-1],)]
    assert views(earlier) == views(index.path)
    assert opened.neighbours("wave") == index.neighbours("wave")
    assert_sound(opened)


def test_a_failing_migration_leaves_the_file_as_it_was(earlier):
    with duckdb.connect(earlier) as connection:
        connection.execute("CREATE TABLE vectors (mine INTEGER)")
    tables = select(earlier, "SHOW TABLES")
    with pytest.raises(LexspaceError, match="vectors"):
        Index(earlier).status()
    assert (select(earlier, "SHOW TABLES"), select(earlier, "FROM alembic_version")) == (
        tables,
        [(runner.revisions()[0],)],
    )
