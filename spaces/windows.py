"""Sums over the windows of chosen words, a block of words at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from lexspace.ingest.stream import MARGIN, Segment
from lexspace.numeric import kernels
from lexspace.numeric.arrays import (
    Array,
    SparseRows,
    concatenated_ranges,
    narrowed,
    offsets_of,
    positions_by_id,
    split_by_weight,
)
from lexspace.numeric.workers import Kept, Workers
from lexspace.store.counts import Pairs
from lexspace.store.settings import Settings

R = TypeVar("R")

NO_COLUMN = np.iinfo(np.int32).max
BLOCK_ENTRIES = 3_000_000


class Postings(NamedTuple):
    """A segment as columns, and where in it the word of row r stands: `places[starts[r]:starts[r + 1]]`."""

    stream: Array
    starts: Array
    places: Array

    @staticmethod
    def of(ids: Array, rows: Array, column_of: Array) -> "Postings":
        """`rows` are word ids. `column_of` covers every id, and gives 0 for 0."""
        # Arrays that came over the network may be read-only, for which numba would compile again.
        ids, column_of = np.require(ids, requirements="W"), np.require(column_of, np.int32, "W")
        row_of = positions_by_id(rows, len(column_of))
        counts = np.zeros(len(rows) + 1, np.int64)
        kernels.count_rows(ids[MARGIN:-MARGIN], row_of, counts)
        starts = offsets_of(counts[1:])
        postings = Postings(np.empty_like(ids), starts, np.empty(starts[-1], np.int32))
        kernels.invert(ids, MARGIN, row_of, column_of, starts.copy(), postings.places, postings.stream)
        return postings

    def sampled(self, most: int) -> "Postings":
        """With no more than `most` places for a row, evenly spread."""
        sizes = np.diff(self.starts)
        kept = sizes.clip(max=most)
        steps = concatenated_ranges(np.zeros_like(kept), kept) * np.repeat(sizes, kept) // np.repeat(kept, kept)
        return Postings(self.stream, offsets_of(kept), self.places[np.repeat(self.starts[:-1], kept) + steps])

    def part(self, rows: slice) -> tuple[Array, Array, Array]:
        return self.stream, self.starts[rows.start : rows.stop + 1], self.places


def buffers(
    width: int, bounds: Array, *, counted: bool = False
) -> tuple[tuple[Array, Array, Array], tuple[Array, Array, Array, Array]]:
    """A kernel's scratch for columns up to `width`, and its output for rows with at most `bounds` entries."""
    # The kernels write one entry ahead, and clear whole groups of 64 columns.
    size, groups = int(np.minimum(bounds, width).sum()) + 1, width // 64 + 1
    scratch = (
        np.zeros(groups, np.uint64),
        np.zeros(groups * 64, np.int64),
        np.zeros(groups * 64 * counted, np.int64),
    )
    offsets = np.zeros(len(bounds) + 1, np.int64)
    return scratch, (
        offsets,
        np.empty(size, np.int32),
        np.empty(size, np.int64),
        np.empty(size * counted, np.int64),
    )


def filled(out: tuple[Array, Array, Array, Array]) -> SparseRows:
    """A kernel's output, with columns counted from 0."""
    offsets, columns, sums, _ = out
    columns = columns[: offsets[-1]]
    columns -= 1
    return SparseRows(offsets, columns, sums[: offsets[-1]])


def distance_weights(settings: Settings) -> Array:
    """1/distance, scaled to whole numbers."""
    return np.rint(settings.weight_scale / np.arange(1, settings.window + 1)).astype(np.int64)


def _pairs(block: tuple[slice, Array], postings: Postings, weights: Array) -> Pairs:
    rows, words = block
    part = postings.part(rows)
    scratch, out = buffers(int(words[-1]), np.minimum(np.diff(part[1]) * 2 * len(weights), words), counted=True)
    kernels.sum_windows(part, words.astype(np.int64), weights.copy(), 0, scratch, out)
    offsets, contexts, sums, counts = out
    size = offsets[-1]
    return Pairs(words, SparseRows(offsets, contexts[:size].copy(), narrowed(counts[:size])), narrowed(sums[:size]))


def count_pairs(segment: Segment, counts: Array, settings: Settings, workers: Workers) -> Iterator[Pairs]:
    """Each co-occurrence whose higher id is one of the segment's own tokens. `counts` tallies those tokens."""
    words = np.flatnonzero(counts)
    if not len(words):
        return iter(())
    postings = workers.share(Postings.of, segment.ids, words, np.arange(len(counts), dtype=np.int32))
    visits = counts[words] * 2 * settings.window
    blocks = [(rows, words[rows]) for rows in split_by_weight(np.minimum(visits, words) + visits // 8, BLOCK_ENTRIES)]
    found = workers.spread(_pairs, blocks, postings, distance_weights(settings))
    return workers.counted("Counting", found, blocks)


def window_rows(postings: Postings, rows: slice, *, columns: int, adjacent: int, weights: Array) -> SparseRows:
    """Weighted counts of the contexts, followed by those of the left neighbours and of the right."""
    part = postings.part(rows)
    scratch, out = buffers(columns + 2 * adjacent, np.diff(part[1]) * 2 * (len(weights) + 1))
    kernels.sum_windows(part, np.full(rows.stop - rows.start, columns), weights, adjacent, scratch, out)
    return filled(out)


class Census(NamedTuple):
    """A matrix with a row for each of `ids`, which `counter` gives a segment and a block at a time."""

    ids: Array
    blocks: Sequence[slice]
    column_of: Array
    width: int
    counter: Callable[[Postings, slice], SparseRows]
    # If set, only this many of a word's occurrences in a segment are counted.
    sample: int | None = None

    def over(self, text: Iterator[Segment], workers: Workers, finish: Callable[[slice, SparseRows], R]) -> Iterator[R]:
        """`finish` of each block's total over the whole text."""
        earlier: dict[int, list[Kept[SparseRows]]] = {block.start: [] for block in self.blocks}

        def set_aside(postings: Postings, block: slice) -> None:
            rows = self.counter(postings, block)
            rows = SparseRows(rows.offsets, rows.columns.copy(), narrowed(rows.values))
            earlier[block.start].append(workers.keep(rows, rows))

        def total(postings: Postings, block: slice) -> R:
            rows = self.counter(postings, block)
            for kept in earlier.pop(block.start):
                rows = rows.plus(kept.get(), self.width)
            return finish(block, rows)

        for segment in text if self.blocks else ():
            # An update may have stored words since the caller's lexicon was made.
            size = int(segment.ids.max()) + 1
            column_of = np.pad(self.column_of, (0, max(0, size - len(self.column_of))), "edge")
            postings, is_last = Postings.of(segment.ids, self.ids, column_of), segment.is_last
            del segment
            postings = postings.sampled(self.sample) if self.sample else postings
            if is_last:
                yield from workers.map(partial(total, postings), self.blocks)
            else:
                workers.run(partial(set_aside, postings), self.blocks)
            del postings


def columns_by_id(columns: Array, size: int, missing: int = NO_COLUMN) -> Array:
    """A table from word ids to columns counted from 1. Its last item stands for every higher id."""
    table = np.full(max(size, int(columns.max(initial=0)) + 1) + 1, missing, np.int32)
    table[columns] = np.arange(1, len(columns) + 1)
    table[0] = 0
    return table
