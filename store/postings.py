"""Stretches of the token stream, and where in it each word stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, blocks, concatenated_ranges, firsts_of_runs, offsets_of, split_by_weight

_STEP_TOKENS = 1 << 19
# With more places to test than this, a table of every position is quicker than a search for each.
_MOST_SEARCHED = 100_000


@dataclass(frozen=True)
class Stretches:
    """The positions from each start up to its stop, rising and apart."""

    starts: Array
    stops: Array

    @staticmethod
    def of(starts: Array, stops: Array) -> Stretches:
        """From rising ones that may be empty, touch or overlap."""
        starts, stops = starts[stops > starts], stops[stops > starts]
        gaps = np.flatnonzero(starts[1:] > stops[:-1])
        return Stretches(np.append(starts[:1], starts[gaps + 1]), np.append(stops[gaps], stops[-1:]))

    @staticmethod
    def whole(tokens: Array) -> Stretches:
        return Stretches(np.array([0]), np.array([len(tokens)]))

    @cached_property
    def size(self) -> int:
        return int((self.stops - self.starts).sum())

    def widened(self, reach: int, end: int) -> Stretches:
        return Stretches.of((self.starts - reach).clip(min=0), (self.stops + reach).clip(max=end))

    def pieces(self, tokens: Array) -> Iterator[Array]:
        """The tokens in them, a cache's worth at a time."""
        sizes = self.stops - self.starts
        for part in split_by_weight(sizes, _STEP_TOKENS):
            # Only a part's last stretch can be long.
            if part.stop - part.start > 1:
                yield tokens.take(concatenated_ranges(self.starts[part][:-1], sizes[part][:-1]))
            yield tokens[self.starts[part][-1] : self.stops[part][-1]]

    @cached_property
    def _bounds(self) -> Array:
        return np.stack([self.starts, self.stops], axis=1).ravel()

    @cached_property
    def _table(self) -> Array:
        sizes = np.append(np.diff(self._bounds, prepend=0), 1)
        return np.repeat(np.arange(len(sizes)) % 2 == 1, sizes)

    def hold(self, places: Array) -> Array:
        if len(places) > _MOST_SEARCHED and len(self.starts) > 8:
            return self._table.take(places, mode="clip")
        return np.asarray(self._bounds.searchsorted(places, "right") % 2 == 1)

    def cover(self, start: int, stop: int) -> bool | None:
        """Whether they hold all of a range, or none of it; None if they hold a part."""
        first, last = self._bounds.searchsorted([start, stop - 1], "right")
        return bool(first % 2) if first == last else None


class Occurrences(NamedTuple):
    """Word r of some list stands at `places[starts[r]:starts[r + 1]]`, in the order of the text."""

    starts: Array
    places: Array

    def within(self, stretches: Stretches) -> Occurrences:
        kept = np.flatnonzero(stretches.hold(self.places))
        return Occurrences(kept.searchsorted(self.starts), self.places[kept])

    @staticmethod
    def join(parts: list[Occurrences], words: int) -> Occurrences:
        """Those of the same words in consecutive parts of the text."""
        parts = [part for part in parts if len(part.places)]
        if len(parts) == 1:
            return parts[0]
        sizes = [np.diff(part.starts) for part in parts]
        starts = offsets_of(sum(sizes, np.zeros(words, np.int64)))
        places, cursors = np.empty(starts[-1], np.int64), starts[:-1].copy()
        for part, size in zip(parts, sizes, strict=True):
            places[concatenated_ranges(cursors, size)] = part.places
            cursors += size
        return Occurrences(starts, places)


class Postings(NamedTuple):
    """For the tokens from `first` up to `stop`: word `words[i]` stands at `first + places[starts[i]:starts[i + 1]]`."""

    first: int
    stop: int
    words: Array
    starts: Array
    places: Array

    @staticmethod
    def of(tokens: Array, stretches: Stretches) -> Postings:
        """The stretches may span up to 2³² tokens."""
        first, stop = (int(stretches.starts[0]), int(stretches.stops[-1])) if stretches.size else (0, 0)
        # A word and its place share one integer, so that one plain sort groups them.
        keys = concatenated_ranges(stretches.starts - first, stretches.stops - stretches.starts)
        for part in blocks(len(keys), _STEP_TOKENS):
            keys[part] |= tokens[first:stop].take(keys[part]).astype(np.int64) << 32
        keys.sort()
        halves = keys[keys.searchsorted(1 << 32) :].view(np.uint32).reshape(-1, 2)
        starts = firsts_of_runs(halves[:, 1])
        words = halves[starts, 1].astype(np.int32)
        return Postings(first, stop, words, np.append(starts, len(halves)), halves[:, 0].copy())

    def ranges(self, ids: Array) -> tuple[Array, Array]:
        """Where each word's places begin, and how many it has."""
        if not len(self.words):
            return np.zeros(len(ids), np.int64), np.zeros(len(ids), np.int64)
        rows = self.words.searchsorted(ids.astype(np.int32)).clip(max=len(self.words) - 1)
        starts = self.starts[rows]
        return starts, (self.starts[rows + 1] - starts) * (self.words[rows] == ids)

    def take(self, starts: Array, sizes: Array) -> Occurrences:
        entries = slice(starts[0], starts[0] + sizes[0]) if len(sizes) == 1 else concatenated_ranges(starts, sizes)
        return Occurrences(offsets_of(sizes), np.add(self.places[entries], self.first, dtype=np.int64))
