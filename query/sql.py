"""The user's own SQL."""

from lexspace.query.results import SqlRow
from lexspace.store import console
from lexspace.store.database import Database


def run(database: Database, query: str, most_rows: int) -> list[SqlRow]:
    """A column whose name is taken gets a number after it."""
    with database.read() as session:
        names, rows = console.select(session, query, most_rows)
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in range(1, len(names) + 1))
        distinct.append(
            name if name not in distinct else next(new for new in numbered if new not in (*distinct, *names))
        )
    return [SqlRow(zip(distinct, row, strict=True)) for row in rows]
