"""List the revisions, and apply those that a file lacks."""

from pathlib import Path

# The oldest DuckDB whose clients must be able to read an index.
STORAGE_VERSION = "v1.4.0"

# Every transaction ends in a checkpoint, which is atomic; a log would write everything twice.
WRITING = "TYPE duckdb, RECOVERY_MODE no_wal_writes"

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Every revision this release knows, oldest first. Reads nothing but file names."""
    return sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def upgrade(path: Path, revision: str = "head") -> None:
    """Create or migrate the file in one transaction: a failing revision leaves it as it was."""
    import duckdb
    from alembic import command
    from alembic.config import Config
    from duckdb_sqlalchemy import ConnectionWrapper
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    # The path stays out of the URL, in which `?` would begin the options.
    def connect() -> ConnectionWrapper:
        connection = duckdb.connect()
        literal = str(path).replace("'", "''")
        connection.execute(f"ATTACH '{literal}' AS lexspace ({WRITING}, STORAGE_VERSION '{STORAGE_VERSION}')")
        return ConnectionWrapper(connection.execute("USE lexspace"))

    engine = create_engine("duckdb://", creator=connect, poolclass=NullPool)
    try:
        with engine.connect() as connection:
            with connection.begin():
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
                command.upgrade(config, revision)
            connection.exec_driver_sql("CHECKPOINT")
    except DBAPIError as error:
        raise error.orig or error from None
