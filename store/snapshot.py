"""Compact copies: signed changes added up, and nothing carried over that was removed."""

import secrets
from collections.abc import Iterator
from pathlib import Path

from lexspace.migrations.runner import STORAGE_VERSION, WRITING
from lexspace.numeric.arrays import split_by_weight
from lexspace.store import counts, drafts, engine, permissions, settings
from lexspace.store.database import FOREVER, Database
from lexspace.store.session import Session, quoted

_MERGED_ROWS = 3_000_000

# The keys and the sums of each table of signed changes.
_SIGNED = {
    "store_count": ("corpus, word", ("count", "lemmas", "churn")),
    "store_entry": ("space, word, dimension", ("value",)),
}


def _word_ranges(session: Session, rows: str) -> Iterator[str]:
    """Conditions that divide some rows, so that memory does not grow with the table."""
    words, sizes = session.columns(f"SELECT word, count(*) FROM {rows} GROUP BY word ORDER BY word")
    for block in split_by_weight(sizes, _MERGED_ROWS):
        yield f"word BETWEEN {words[block][0]} AND {words[block][-1]}"


def _merge(session: Session, table: str) -> None:
    keys, amounts = _SIGNED[table]
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in amounts)
    needed = "word IN (SELECT id FROM store_word)" if table == "store_count" else f"sum({amounts[0]}) <> 0"
    for chosen in _word_ranges(session, table):
        session.run(
            f"INSERT INTO target.{table} SELECT {keys}, {sums} FROM {table} WHERE {chosen} "
            f"GROUP BY {keys} HAVING {needed} ORDER BY {keys}"
        )


def _merge_pairs(session: Session) -> None:
    """In the order and the form in which `counts.Pairs` stores them."""
    scale, changed = settings.load(session).weight_scale, "corpus IN (SELECT corpus FROM store_pair_change)"
    session.run(f"INSERT INTO target.store_pair SELECT * FROM store_pair WHERE NOT {changed}")
    rows = f"(FROM store_pair WHERE {changed} UNION ALL FROM store_pair_change)"
    for chosen in _word_ranges(session, rows):
        session.run(
            f"""INSERT INTO target.store_pair
                SELECT corpus, word, context, count, CASE WHEN is_one THEN 0 ELSE weight END,
                       CASE WHEN is_one THEN {scale} // weight ELSE 0 END
                FROM (SELECT *, count = 1 AND {scale} % weight = 0 AS is_one FROM (
                    SELECT corpus, word, context, sum(count)::BIGINT AS count,
                           sum({counts.WEIGHT.format(scale=scale)})::BIGINT AS weight
                    FROM {rows} WHERE {chosen} GROUP BY corpus, word, context) WHERE count <> 0)
                ORDER BY corpus, least(count, 4), word, context"""
        )


def _identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def _copy_table(session: Session, schema: str, table: str) -> None:
    import duckdb

    stored = session.rows(
        "SELECT column_name FROM duckdb_columns() WHERE database_name = 'lexspace' AND schema_name = ? "
        "AND table_name = ? AND NOT is_generated ORDER BY column_index",
        schema,
        table,
    )
    name, columns = _identifier(schema, table), ", ".join(_identifier(column) for (column,) in stored)
    statement = f"INSERT INTO target.{name} ({columns}) SELECT {columns} FROM lexspace.{name}"
    try:
        session.run(statement)
    except duckdb.ConstraintException:
        # DuckDB lets a row refer only to those of its own table that an earlier statement put in.
        for (row,) in session.rows(f"SELECT rowid FROM lexspace.{name} ORDER BY rowid"):
            session.run(f"{statement} WHERE rowid = {row}")


def copy(session: Session, target: Path) -> None:
    """Write the index, with any tables that users added to it, to a new file in a private folder."""
    options = f"{WRITING}, STORAGE_VERSION '{STORAGE_VERSION}'"
    session.run(f"ATTACH {quoted(str(target))} AS target ({options})")
    target.chmod(permissions.PRIVATE_FILE)
    session.run("COPY FROM DATABASE lexspace TO target (SCHEMA)")
    tables = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'lexspace' ORDER BY table_oid"
    with engine.room_for_log(target):
        for schema, table in session.rows(tables):
            if schema != "main" or table not in (*_SIGNED, "store_pair", "store_pair_change"):
                _copy_table(session, schema, table)
        session.run("BEGIN")
        for table in _SIGNED:
            _merge(session, table)
        _merge_pairs(session)
        session.run("USE target")
        session.run(
            "UPDATE store_corpus c SET pair_changes = 0, pairs = (SELECT count(*) FROM store_pair WHERE corpus = c.id)"
        )
        settings.save(session, compact_bytes=0, stamp=secrets.token_hex(8))
        session.run("COMMIT; CHECKPOINT target; USE lexspace; DETACH target")


def compact(database: Database) -> None:
    """Replace the file with a compact copy. Needs the writer's lock; readers go on meanwhile."""
    while True:
        with database.scratch() as folder:
            if database.wal.exists():
                with database.hold() as session:
                    session.run("CHECKPOINT")
            with database.read(FOREVER) as session:
                signature = database.signature()
                copy(session, folder / "compact.duckdb")
            # A read-only client may keep the old file. One that can write is kept out by this hold.
            with database.read(FOREVER):
                # A stock client may have written in between.
                if database.signature() == signature:
                    permissions.keep(database.path, folder / "compact.duckdb")
                    drafts.put_in_place(folder / "compact.duckdb", database.path)
                    return
