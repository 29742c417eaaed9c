"""The link through which a file was reached, and the content of a file that was removed."""

from alembic import op

revision = "0003"
down_revision = "0002"

_STATEMENTS = [
    # Empty for a file that was met under its own name, and null where that is not known.
    "ALTER TABLE store_file ADD COLUMN route VARCHAR",
    "ALTER TABLE store_problem ADD COLUMN route VARCHAR",
    "ALTER TABLE store_problem ADD COLUMN digest VARCHAR DEFAULT ''",
]


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
