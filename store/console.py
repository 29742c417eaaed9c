"""The user's own SQL: one statement that reads the index, and nothing else."""

from typing import Any

from lexspace.errors import InputError
from lexspace.store import engine
from lexspace.store.session import Session


def select(session: Session, sql: str, most_rows: int) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Column names and rows. The session can do nothing else afterwards."""
    import duckdb

    session.run("SET enable_external_access = false; SET lock_configuration = true")
    try:
        statements = session.connection.extract_statements(sql)
        # DuckDB expands PIVOT into several statements, and calls them MULTI.
        if len(statements) != 1 or statements[0].type.name not in ("SELECT", "EXPLAIN", "MULTI"):
            raise InputError("Give one statement that only reads, such as SELECT. SQL cannot change the index.")
        result = session.connection.execute(sql)
        names = [column[0] for column in result.description]
        rows = result.fetchmany(most_rows + 1)
    except duckdb.PermissionException as error:
        raise InputError("SQL can read the index only, not other files or the network.") from error
    except duckdb.Error as error:
        if engine.is_damage(error):
            raise
        raise InputError(f"The query failed. {error}") from error
    if len(rows) > most_rows:
        raise InputError(f"The result has more than {most_rows:,} rows. Add a LIMIT, or use DuckDB on a snapshot.")
    return names, rows
