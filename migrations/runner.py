"""List the revisions, and apply those that a file lacks."""

from pathlib import Path

# The oldest DuckDB whose clients must be able to read an index.
STORAGE_VERSION = "v1.4.0"

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Every revision this release knows, oldest first. Reads nothing but file names."""
    return sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def upgrade(path: Path, revision: str = "head") -> None:
    """Create or migrate the file in one transaction: a failing revision leaves it as it was."""
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import URL, NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    engine = create_engine(
        URL.create("duckdb", database=str(path)),
        poolclass=NullPool,
        connect_args={"config": {"storage_compatibility_version": STORAGE_VERSION}},
    )
    try:
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
            command.upgrade(config, revision)
    except DBAPIError as error:
        raise error.orig or error from None
