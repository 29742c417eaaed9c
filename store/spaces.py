"""The catalogue of spaces, and each one's basis."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lexspace.numeric.arrays import Array, blocks
from lexspace.store.rows import Rows
from lexspace.store.session import Session

# How a space's rows are stored. `listed` rows bring their own words; `none` has no rows.
Shape = Literal["dense", "factor", "sparse", "listed", "none"]

DEFAULT_SPACE = "semantic"
# Arrays so named came from the user, and outlive a refit.
GIVEN = "given_"

_PART_BYTES = 1 << 20
_ROW_TABLES = ("store_vector", "store_factor", "store_entry", "store_imported", "store_index_vector")


@dataclass(frozen=True)
class Fit:
    """When a space's basis was made. The token is random, and `source` is that of the fit that it rests on."""

    token: str = ""
    # The index's churn and tokens at the time.
    churn: int = 0
    tokens: int = 0
    source: str | None = None
    # The time in UTC, unless this is the first fit.
    refitted: str | None = None


@dataclass(frozen=True)
class Space:
    """`settings` and `basis` are for the space's kind alone to read."""

    dimensions: int
    settings: dict[str, Any] = field(default_factory=dict)
    min_count: int = 5
    id: int = 0
    name: str = ""
    kind: str = ""
    shape: Shape = "none"
    fit: Fit = field(default_factory=Fit)
    basis: Mapping[str, Array] = field(default_factory=dict)
    rows: Rows = field(default_factory=Rows.none)

    @property
    def source(self) -> str | None:
        """The space that this one is built on."""
        return self.settings.get("source")

    @property
    def owner(self) -> str:
        """What the arrays that queries prepare from this basis are filed under."""
        return f"{self.id}x{self.fit.token}"

    def given(self) -> dict[str, Array]:
        return {name: array for name, array in self.basis.items() if name.startswith(GIVEN)}

    def record(self) -> list[Any]:
        """The row of `store_space`."""
        texts = json.dumps(self.settings), json.dumps(vars(self.fit))
        return [self.id, self.name, self.kind, self.shape, self.min_count, self.dimensions, *texts]

    @staticmethod
    def of(record: Sequence[Any], basis: Mapping[str, Array], rows: Rows) -> "Space":
        number, name, kind, shape, min_count, dimensions, settings, fit = record
        fitted = Fit(**json.loads(fit))
        return Space(dimensions, json.loads(settings), min_count, number, name, kind, shape, fitted, basis, rows)


def load_spaces(session: Session) -> list[Space]:
    """Without bases or rows. Oldest first, so a space comes after any that it is built on."""
    return [Space.of(record, {}, Rows.none()) for record in session.rows("SELECT * FROM store_space ORDER BY id")]


def save_space(session: Session, space: Space) -> None:
    session.run("DELETE FROM store_space WHERE id = ?", space.id)
    session.run("INSERT INTO store_space VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *space.record())


def clear(session: Session, space: Space) -> None:
    """Delete a space's rows and arrays."""
    for table in (*_ROW_TABLES, "store_array"):
        session.run(f"DELETE FROM {table} WHERE space = ?", space.id)


def drop(session: Session, space: Space) -> None:
    clear(session, space)
    session.run("DELETE FROM store_given_vector WHERE space = ?", space.id)
    session.run("DELETE FROM store_space WHERE id = ?", space.id)


def save_basis(session: Session, space: Space) -> None:
    for name, array in space.basis.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        data = buffer.getbuffer()
        parts = [bytes(data[part]) for part in blocks(len(data), _PART_BYTES)]
        columns = {"name": [name] * len(parts), "part": range(len(parts)), "bytes": parts}
        session.insert("store_array", columns, space=space.id)


def load_basis(session: Session, space: Space) -> dict[str, Array]:
    parts: dict[str, list[bytes]] = {}
    for name, _, data in sorted(session.rows("SELECT name, part, bytes FROM store_array WHERE space = ?", space.id)):
        parts.setdefault(name, []).append(data)
    return {name: np.load(io.BytesIO(b"".join(data)), allow_pickle=False) for name, data in parts.items()}
