"""Sums over the windows around a block of words' occurrences."""

from typing import NamedTuple

import numpy as np

from lexspace.numeric import kernels
from lexspace.numeric.arrays import Array, SparseRows, narrowed, read_only

NO_COLUMN = np.iinfo(np.int32).max

_Scratch = tuple[Array, Array, Array]
_Output = tuple[Array, Array, Array, Array]


class Windows(NamedTuple):
    """Row r's word stands in `tokens` at `places[starts[r]:starts[r + 1]]`.

    `column_of` has each word's column, counted from 1, and 0 for the 0 that stands between documents.
    """

    tokens: Array
    column_of: Array
    starts: Array
    places: Array

    def arguments(self) -> tuple[Array, Array, Array, Array]:
        return read_only(self.tokens), read_only(self.column_of), read_only(self.starts), read_only(self.places)


def columns_by_id(columns: Array, size: int, missing: int = NO_COLUMN) -> Array:
    """A table from the ids below `size` to their places in `columns`, counted from 1."""
    table = np.full(size, missing, np.int32)
    table[columns] = np.arange(1, len(columns) + 1)
    table[0] = 0
    return table


def _buffers(width: int, bounds: Array, *, counted: bool = False) -> tuple[_Scratch, _Output]:
    """A kernel's scratch for columns up to `width`, and its output for rows with at most `bounds` entries."""
    # The kernels write one entry ahead, and clear whole groups of 64 columns.
    size, groups = int(np.minimum(bounds, width).sum()) + 1, width // 64 + 1
    scratch = np.zeros(groups, np.uint64), np.zeros(groups * 64, np.int64), np.zeros(groups * 64 * counted, np.int64)
    offsets = np.zeros(len(bounds) + 1, np.int64)
    return scratch, (offsets, np.empty(size, np.int32), np.empty(size, np.int64), np.empty(size * counted, np.int64))


def _filled(out: _Output) -> SparseRows:
    """A kernel's output, with columns counted from 0."""
    offsets, columns, sums, _ = out
    columns = columns[: offsets[-1]]
    columns -= 1
    return SparseRows(offsets, columns, sums[: offsets[-1]])


def weighted_counts(windows: Windows, weights: Array, *, columns: int, adjacent: int) -> SparseRows:
    """Weighted counts of the contexts, followed by those of the left neighbours and of the right."""
    uses = np.diff(windows.starts)
    scratch, out = _buffers(columns + 2 * adjacent, uses * 2 * (len(weights) + 1))
    kernels.sum_windows(windows.arguments(), np.full(len(uses), columns), weights, adjacent, scratch, out)
    return _filled(out)


def pairs(block: tuple[Array, Array, Array], text: tuple[Array, Array], weights: Array) -> tuple[SparseRows, Array]:
    """Counts, and weights beside them, of the contexts whose column is no higher than the row's own.

    The block is each row's column, then the `starts` and `places`; the text is the `tokens` and `column_of`.
    """
    own, windows = block[0].astype(np.int64), Windows(*text, *block[1:])
    scratch, out = _buffers(int(own[-1]), np.minimum(np.diff(windows.starts) * 2 * len(weights), own), counted=True)
    kernels.sum_windows(windows.arguments(), own, weights.copy(), 0, scratch, out)
    offsets, columns, sums = _filled(out)
    return SparseRows(offsets, columns, narrowed(out[3][: len(sums)])), narrowed(sums)


def summed_vectors(windows: Windows, vectors: SparseRows, permutations: Array, additions: int) -> SparseRows:
    """The sum of the neighbours' rows of `vectors`. One window makes at most `additions` entries."""
    scratch, out = _buffers(permutations.shape[2], np.diff(windows.starts) * additions)
    kernels.sum_index_vectors(windows.arguments(), (*vectors,), permutations, scratch, out)
    return _filled(out)
