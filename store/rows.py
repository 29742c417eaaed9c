"""A space's rows in memory: vectors, sparse entries or factors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from lexspace.numeric.arrays import (
    Array,
    Codes,
    SparseRows,
    divide,
    fingerprint,
    lengths,
    offsets_of,
    positions_by_id,
    split_by_weight,
    unit,
)
from lexspace.store import mapping

# The numbers of a unit vector are stored in 16 bits, as multiples of one over this.
_UNIT_STEPS = np.float32(32767)
_BLOCK_BYTES = 24 << 20


def _words_print(ids: Array, data: Array) -> int:
    """For rows whose bytes are a multiple of four."""
    words = np.ascontiguousarray(data).reshape(len(ids), -1).view(np.uint32)
    return fingerprint(words @ (2 * np.arange(words.shape[1], dtype=np.uint64) + 1), ids)


@dataclass
class Rows:
    """Slot i holds the row of the word `ids[i]`, or of none if that is 0. `churn` is the word's when it was made."""

    ids: Array
    churn: Array

    @staticmethod
    def none() -> Rows:
        return Rows.bare(np.zeros(0, np.int32))

    @staticmethod
    def bare(ids: Array) -> Rows:
        return Rows(ids, np.zeros(len(ids), np.int64))

    @staticmethod
    def join(parts: Sequence[Rows]) -> Rows:
        parts = [part for part in parts if len(part)] or [Rows.none()]
        return type(parts[0])(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in parts[0].arrays()})

    def __len__(self) -> int:
        return len(self.ids)

    def arrays(self) -> dict[str, Array]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def _slots(self) -> Array:
        return positions_by_id(self.ids, int(self.ids.max(initial=0)) + 2)

    def slots(self, ids: Array) -> Array:
        """Each word's slot, or -1."""
        if np.ndim(ids) == 0 and "_slots" not in vars(self):
            # One search is far quicker than a table of all words, which each update would need anew.
            found = np.flatnonzero(self.ids == int(ids)) if ids else self.ids[:0]
            return np.array(found[0] if len(found) else -1)
        return np.asarray(self._slots.take(ids, mode="clip"))

    def take(self, slots: Array) -> Self:
        return replace(self, **{name: array[slots] for name, array in self.arrays().items()})

    def weights(self) -> Array:
        """Each row's bytes."""
        return np.full(len(self), sum(array[:1].nbytes for array in self.arrays().values()))

    def in_blocks(self, slots: Array) -> Iterator[Self]:
        """Copies of these rows, a few megabytes at a time."""
        parts = split_by_weight(self.weights()[slots], _BLOCK_BYTES)
        for part in parts:
            yield self.take(slots[part])
            if len(parts) > 1:
                self.release()

    def release(self) -> None:
        mapping.release(*self.arrays().values())

    def fingerprint(self) -> int:
        """A sum that is the same however the rows are ordered or split."""
        return 0

    def directions(self) -> Array:
        """A unit vector for each row, or zeros, by which two versions of it can be compared."""
        raise NotImplementedError


@dataclass
class VectorRows(Rows):
    """Vectors, with their directions at one byte a number for quick scans, and that rounding's error."""

    stored: Array
    lengths: Array
    codes: Array
    scales: Array
    errors: Array

    @staticmethod
    def of(ids: Array, vectors: Array) -> VectorRows:
        sizes = lengths(vectors)
        directions = divide(vectors, sizes[:, None])
        codes = Codes.of(directions)
        directions -= codes.take(slice(None))[:, : vectors.shape[1]]
        return VectorRows(ids, np.zeros(len(ids), np.int64), vectors, sizes, *codes, lengths(directions))

    @staticmethod
    def of_units(ids: Array, vectors: Array) -> VectorRows:
        """Unit vectors, kept at 16 bits a number. They may be given that way already."""
        steps = vectors if vectors.dtype == np.int16 else np.rint(vectors * _UNIT_STEPS).astype(np.int16)
        return replace(VectorRows.of(ids, steps / _UNIT_STEPS), stored=steps)

    def vectors(self, slots: Array | slice = slice(None)) -> Array:
        stored = self.stored[slots]
        return np.asarray(stored / _UNIT_STEPS if stored.dtype == np.int16 else stored)

    def coded(self) -> Codes:
        return Codes(self.codes, self.scales)

    def fingerprint(self) -> int:
        return _words_print(self.ids, self.vectors())

    def directions(self) -> Array:
        return unit(self.vectors())


@dataclass
class EntryRows(Rows):
    """Sparse vectors: `columns` and `values` have `sizes[i]` items for slot i."""

    sizes: Array
    lengths: Array
    columns: Array
    values: Array

    @staticmethod
    def of(ids: Array, matrix: SparseRows) -> EntryRows:
        squares = matrix.row_sums(np.square(matrix.values, dtype=np.float64))
        columns = matrix.columns.astype(np.int32, copy=False)
        values = matrix.values.astype(np.float32 if matrix.values.dtype.kind == "f" else np.int32, copy=False)
        return EntryRows(ids, np.zeros(len(ids), np.int64), np.diff(matrix.offsets), np.sqrt(squares), columns, values)

    @cached_property
    def matrix(self) -> SparseRows:
        return SparseRows(offsets_of(self.sizes), self.columns, self.values)

    def take(self, slots: Array) -> Self:
        _, columns, values = self.matrix.take(slots)
        return type(self)(self.ids[slots], self.churn[slots], self.sizes[slots], self.lengths[slots], columns, values)

    def weights(self) -> Array:
        return np.asarray(self.sizes * 8 + 16)

    def fingerprint(self) -> int:
        return fingerprint(self.values.view(np.int32), np.repeat(self.ids, self.sizes), self.columns)


@dataclass
class FactorRows(Rows):
    """For each word a few rows F at one byte a number, and the entropy and the purity of FᵀF."""

    codes: Array
    scales: Array
    measures: Array

    def coded(self) -> Codes:
        return Codes(self.codes, self.scales)

    def fingerprint(self) -> int:
        return _words_print(self.ids, self.codes)

    def directions(self) -> Array:
        # An operator's diagonal does not depend on the signs or the order of its factor's rows.
        return unit(np.square(self.coded().take(slice(None))).sum(axis=1))


ROW_TYPES: dict[str, type[Rows]] = {kind.__name__: kind for kind in (Rows, VectorRows, EntryRows, FactorRows)}
