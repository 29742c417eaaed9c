"""The user's own SQL."""

from lexspace.errors import require_range
from lexspace.numeric.workers import parse_size
from lexspace.results import SqlRow
from lexspace.store import console
from lexspace.store.database import Database


def run(index: Database, query: str, most_rows: int, memory: str | int | None) -> list[SqlRow]:
    """A column whose name is taken gets a number after it. Under a memory limit, nothing spills to disk either."""
    require_range("--max-rows", most_rows, 1, 2**40)
    database = index.another() if memory is None else index.another(memory=parse_size(memory), threads=1, spill=False)
    with database.read() as session:
        names, rows = console.select(session, query, most_rows)
    distinct: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in range(1, len(names) + 1))
        distinct.append(
            name if name not in distinct else next(new for new in numbered if new not in (*distinct, *names))
        )
    return [SqlRow(zip(distinct, row, strict=True)) for row in rows]
