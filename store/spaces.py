"""The catalogue of spaces, and each one's basis."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lexspace.numeric.arrays import Array, blocks
from lexspace.store.session import Session

# How a space's rows are stored. `listed` rows bring their own words; `none` has no rows.
Shape = Literal["dense", "factor", "sparse", "listed", "none"]

DEFAULT_SPACE = "semantic"
# Arrays so named came from the user, and outlive a refit.
GIVEN = "given_"

_PART_BYTES = 1 << 20
_ROW_TABLES = ("store_vector", "store_factor", "store_entry", "store_imported", "store_index_vector")


@dataclass
class Space:
    id: int
    name: str
    kind: str
    shape: Shape
    min_count: int
    dimensions: int
    settings: dict[str, Any] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict)


def behind(spaces: Sequence[Space]) -> list[str]:
    """The names of those built on a space that has been refitted since."""
    fits = {space.name: space.state.get("fit") for space in spaces}
    return [
        space.name
        for space in spaces
        if "source" in space.settings and fits[space.settings["source"]] != space.state["source"]
    ]


def load_spaces(session: Session) -> list[Space]:
    """Oldest first, so a space comes after any that it is built on."""
    found = session.rows("SELECT * FROM store_space ORDER BY id")
    decoded: list[list[Any]] = [[*row[:-2], *map(json.loads, row[-2:])] for row in found]
    return [Space(*row) for row in decoded]


def save_space(session: Session, space: Space) -> None:
    session.run("DELETE FROM store_space WHERE id = ?", space.id)
    values = {**vars(space), "settings": json.dumps(space.settings), "state": json.dumps(space.state)}
    session.run("INSERT INTO store_space VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values.values())


def clear(session: Session, space: Space) -> None:
    """Delete a space's rows and arrays."""
    for table in (*_ROW_TABLES, "store_array"):
        session.run(f"DELETE FROM {table} WHERE space = ?", space.id)


def drop(session: Session, space: Space) -> None:
    clear(session, space)
    session.run("DELETE FROM store_given_vector WHERE space = ?", space.id)
    session.run("DELETE FROM store_space WHERE id = ?", space.id)


def save_arrays(session: Session, space: Space, arrays: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        data = buffer.getbuffer()
        parts = [bytes(data[part]) for part in blocks(len(data), _PART_BYTES)]
        columns = {"name": [name] * len(parts), "part": range(len(parts)), "bytes": parts}
        session.insert("store_array", columns, space=space.id)


def load_arrays(session: Session, space: Space) -> dict[str, Array]:
    parts: dict[str, list[bytes]] = {}
    for name, _, data in sorted(session.rows("SELECT name, part, bytes FROM store_array WHERE space = ?", space.id)):
        parts.setdefault(name, []).append(data)
    return {name: np.load(io.BytesIO(b"".join(data)), allow_pickle=False) for name, data in parts.items()}
