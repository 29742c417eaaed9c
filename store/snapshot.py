"""Compact copies: signed changes added up, and nothing carried over that was removed."""

from pathlib import Path

from lexspace.migrations.runner import STORAGE_VERSION, WRITING
from lexspace.numeric.arrays import split_by_weight
from lexspace.store import drafts, engine, permissions, settings
from lexspace.store.database import FOREVER, Database
from lexspace.store.session import Session, quoted

_MERGED_ROWS = 3_000_000

# The keys and the sums of each table of signed changes.
_SIGNED = {
    "store_count": ("corpus, word", ("count", "lemmas", "moved")),
    "store_pair": ("corpus, word, context", ("count", "weight")),
    "store_entry": ("space, word, dimension", ("value",)),
}


def _merge(session: Session, table: str) -> None:
    """A range of words at a time, so that memory does not grow with the table."""
    keys, amounts = _SIGNED[table]
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in amounts)
    needed = "word IN (SELECT id FROM store_word)" if table == "store_count" else f"sum({amounts[0]}) <> 0"
    words, sizes = session.columns(f"SELECT word, count(*) FROM {table} GROUP BY word ORDER BY word")
    for block in split_by_weight(sizes, _MERGED_ROWS):
        session.run(
            f"INSERT INTO target.{table} SELECT {keys}, {sums} FROM {table} "
            f"WHERE word BETWEEN {words[block][0]} AND {words[block][-1]} "
            f"GROUP BY {keys} HAVING {needed} ORDER BY {keys}"
        )


def _identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def _copy_table(session: Session, schema: str, table: str) -> None:
    stored = session.rows(
        "SELECT column_name FROM duckdb_columns() WHERE database_name = 'lexspace' AND schema_name = ? "
        "AND table_name = ? AND NOT is_generated ORDER BY column_index",
        schema,
        table,
    )
    name, columns = _identifier(schema, table), ", ".join(_identifier(column) for (column,) in stored)
    session.run(f"INSERT INTO target.{name} ({columns}) SELECT {columns} FROM lexspace.{name}")


def copy(session: Session, target: Path, stamp: str) -> None:
    """Write the index, with any tables that users added to it, to a new file in a private folder."""
    options = f"{WRITING}, STORAGE_VERSION '{STORAGE_VERSION}'"
    session.run(f"ATTACH {quoted(str(target))} AS target ({options})")
    target.chmod(permissions.PRIVATE_FILE)
    session.run("COPY FROM DATABASE lexspace TO target (SCHEMA)")
    session.run("BEGIN")
    tables = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'lexspace' ORDER BY table_oid"
    for schema, table in session.rows(tables):
        if schema == "main" and table in _SIGNED:
            _merge(session, table)
        else:
            _copy_table(session, schema, table)
    session.run("USE target")
    settings.save(session, compact_bytes=0, stamp=stamp)
    with engine.room_for_log(target):
        session.run("COMMIT; CHECKPOINT target; USE lexspace; DETACH target")


def compact(database: Database, state: settings.Settings) -> None:
    """Replace the file with a compact copy. Needs the writer's lock; readers go on meanwhile."""
    while True:
        with database.scratch() as folder:
            if database.wal.exists():
                with database.hold() as session:
                    session.run("CHECKPOINT")
            with database.read(FOREVER) as session:
                signature = database.signature()
                copy(session, folder / "compact.duckdb", state.stamp)
            with database.hold():
                # A stock client may have written in between.
                if database.signature() == signature:
                    permissions.keep(database.path, folder / "compact.duckdb")
                    drafts.put_in_place(folder / "compact.duckdb", database.path)
                    return
