"""A space's rows in memory, whatever their shape."""

from __future__ import annotations

import mmap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexspace.numeric.arrays import (
    Array,
    Codes,
    SparseRows,
    divide,
    lengths,
    offsets_of,
    positions_by_id,
    split_by_weight,
)
from lexspace.store.spaces import Space

# The numbers of a unit vector are stored in 16 bits, as multiples of one over this.
_UNIT_STEPS = np.float32(32767)

_BLOCK_BYTES = 24 << 20
_PER_ENTRY = ("columns", "values")


@dataclass
class Rows:
    """Slot i holds the row of the word `ids[i]`, or of none if that is 0. Each field has one item a slot.

    Sparse rows are the exception: `columns` and `values` have `sizes[i]` items for slot i.
    """

    ids: Array
    fields: dict[str, Array]

    @staticmethod
    def dense(ids: Array, vectors: Array) -> Rows:
        """Vectors, with their directions at one byte a number for quick scans, and that rounding's error."""
        sizes = lengths(vectors)
        directions = divide(vectors, sizes[:, None])
        codes = Codes.of(directions)
        directions -= codes.take(slice(None))[:, : vectors.shape[1]]
        return Rows(ids, {"vectors": vectors, "lengths": sizes, **codes._asdict(), "errors": lengths(directions)})

    @staticmethod
    def of_units(ids: Array, vectors: Array) -> Rows:
        """Unit vectors, kept at 16 bits a number. They may be given that way already."""
        steps = vectors if vectors.dtype == np.int16 else np.rint(vectors * _UNIT_STEPS).astype(np.int16)
        return Rows(ids, {**Rows.dense(ids, steps / _UNIT_STEPS).fields, "vectors": steps})

    @staticmethod
    def sparse(ids: Array, matrix: SparseRows) -> Rows:
        squares = matrix.row_sums(np.square(matrix.values, dtype=np.float64))
        columns, values = matrix.columns.astype(np.int32, copy=False), matrix.values
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int32, copy=False)
        return Rows(
            ids,
            {
                "sizes": np.diff(matrix.offsets),
                "lengths": np.sqrt(squares),
                "columns": columns,
                "values": values,
            },
        )

    @staticmethod
    def join(parts: Sequence[Rows]) -> Rows:
        if not parts:
            return Rows(np.zeros(0, np.int32), {})
        fields = {name: np.concatenate([part.fields[name] for part in parts]) for name in parts[0].fields}
        return Rows(np.concatenate([part.ids for part in parts]), fields)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def nbytes(self) -> int:
        return sum(field.nbytes for field in self.fields.values())

    @cached_property
    def matrix(self) -> SparseRows:
        return SparseRows(offsets_of(self.fields["sizes"]), self.fields["columns"], self.fields["values"])

    @cached_property
    def _slots(self) -> Array:
        return np.append(positions_by_id(self.ids, 1), np.int32(-1))

    def slots(self, ids: Array) -> Array:
        """Each word's slot, or -1."""
        return np.asarray(self._slots.take(ids, mode="clip"))

    def vectors(self, slots: Array | slice = slice(None)) -> Array:
        stored = self.fields["vectors"][slots]
        return np.asarray(stored / _UNIT_STEPS if stored.dtype == np.int16 else stored)

    def codes(self) -> Codes:
        return Codes(self.fields["codes"], self.fields["scales"])

    def take(self, slots: Array) -> Rows:
        fields = {name: field[slots] for name, field in self.fields.items() if name not in _PER_ENTRY}
        if "sizes" in fields:
            _, fields["columns"], fields["values"] = self.matrix.take(slots)
        return Rows(self.ids[slots], fields)

    def in_blocks(self, slots: Array) -> Iterator[Rows]:
        """Copies of these rows, a few megabytes at a time."""
        if "sizes" in self.fields:
            sizes = self.fields["sizes"][slots] * 8 + 16
        else:
            sizes = np.full(len(slots), sum(field[:1].nbytes for field in self.fields.values()))
        for block in split_by_weight(sizes, _BLOCK_BYTES):
            yield self.take(slots[block])
            self.release()

    def release(self) -> None:
        """Hand back the pages of mapped files, so that a pass over all rows needs little memory."""
        for field in self.fields.values():
            if isinstance(field.base, mmap.mmap):
                field.base.madvise(mmap.MADV_DONTNEED)


@dataclass
class Held:
    """A space with its basis and its rows."""

    space: Space
    arrays: dict[str, Array]
    rows: Rows
