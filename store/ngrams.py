"""Counting every row of so many words, by a 64-bit hash of each."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, blocks, concatenated_ranges, firsts_of_runs, joined, mix, split_by_weight
from lexspace.store.postings import Stretches

_STEP = 1 << 19
# The hashes of this many rows are sorted at a time.
_SORTED = 40_000_000
_FILTER_BITS = 24

# Where the rows start, a piece at a time. It is gone through more than once.
Starts = Callable[[], Iterable[Array]]


class Counted(NamedTuple):
    """Hashes, rising, and how often each occurs."""

    keys: Array
    counts: Array


def everywhere(stretches: Stretches) -> Starts:
    def pieces() -> Iterator[Array]:
        sizes = stretches.stops - stretches.starts
        for part in split_by_weight(sizes, _STEP):
            # Only a part's last stretch can be long.
            yield concatenated_ranges(stretches.starts[part][:-1], sizes[part][:-1])
            first = int(stretches.starts[part][-1])
            yield from (np.arange(first + b.start, first + b.stop) for b in blocks(int(sizes[part][-1]), _STEP))

    return pieces


def words_at(tokens: Array, starts: Array, size: int) -> Array:
    return np.asarray(tokens.take(starts[:, None] + np.arange(size), mode="clip"))


def keys_of(columns: Iterable[Array]) -> Array:
    """Of rows of ids, given a column at a time."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    return mix(keys)


def _keyed(tokens: Array, starts: Starts, size: int) -> Iterator[tuple[Array, Array]]:
    """The places and hashes of the rows that lie within one document."""
    for places in filter(len, starts()):
        first, stop = int(places[0]), int(places[-1]) + 1
        if stop - first == len(places) and first >= 0 and stop + size <= len(tokens):
            columns = [tokens[first + offset : stop + offset] for offset in range(size)]
        else:
            columns = [tokens.take(places + offset, mode="clip") for offset in range(size)]
        is_whole = np.logical_and.reduce([column != 0 for column in columns])
        yield places[is_whole], keys_of(columns)[is_whole]


def count(tokens: Array, starts: Starts, size: int, least: int, total: int) -> Counted:
    """Those that occur at least so often. `total` is about how many starts there are."""
    shares, found = total // _SORTED + 1, []
    for share in range(shares):
        pieces = (keys for _, keys in _keyed(tokens, starts, size))
        # Shares by the highest bits keep the whole in order.
        own = (keys[(keys >> np.uint64(32)) * np.uint64(shares) >> np.uint64(32) == share] for keys in pieces)
        keys = joined(pieces if shares == 1 else own, np.uint64)
        keys.sort()
        firsts = firsts_of_runs(keys)
        counts = np.diff(firsts, append=len(keys))
        found.append((keys[firsts[counts >= least]], counts[counts >= least]))
    return Counted(*map(np.concatenate, zip(*found, strict=True)))


def _found(tokens: Array, starts: Starts, size: int, wanted: Array) -> Iterator[tuple[Array, Array]]:
    """The places of the rows that have one of these rising hashes, each beside that one's number."""
    is_near = np.zeros(1 << _FILTER_BITS, bool)
    shift = np.uint64(64 - _FILTER_BITS)
    is_near[wanted >> shift] = True
    for places, keys in _keyed(tokens, starts, size) if len(wanted) else ():
        near = np.flatnonzero(is_near[keys >> shift])
        # Sorted keys are found several times as fast in a large table.
        near = near[np.argsort(keys[near])]
        numbers = wanted.searchsorted(keys[near]).clip(max=len(wanted) - 1)
        is_wanted = wanted[numbers] == keys[near]
        yield numbers[is_wanted], places[near[is_wanted]]


def places_of(tokens: Array, starts: Starts, size: int, wanted: Array) -> tuple[Array, Array]:
    """For these rising hashes, offsets into places that rise for each."""
    both = np.sort(joined(numbers << 40 | places for numbers, places in _found(tokens, starts, size, wanted)))
    return both.searchsorted(np.arange(len(wanted) + 1) << 40), both & ((1 << 40) - 1)


def words_of(tokens: Array, starts: Starts, size: int, wanted: Array) -> Array:
    """The rows of ids that have these rising hashes."""
    examples = np.zeros(len(wanted), np.int64)
    for numbers, places in _found(tokens, starts, size, wanted):
        examples[numbers] = places
    return words_at(tokens, examples, size)
