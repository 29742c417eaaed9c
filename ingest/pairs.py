"""Counting co-occurrences."""

from collections.abc import Iterator

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.store.counts import Pairs
from lexspace.store.text import Text

_BLOCK_ENTRIES = 2_000_000


def count_pairs(text: Text, workers: Workers) -> Iterator[Pairs]:
    """Each co-occurrence whose higher id is one of the text's own tokens, a block of words at a time."""
    if not text.stretches.size:
        return
    from lexspace.numeric import windows

    counts, window = text.lexicon.counts, text.settings.window
    words, present = np.flatnonzero(counts), text.words_in_reach(window).astype(np.int32)
    column_of = windows.columns_by_id(present, len(counts))
    # A cluster is sent only the part of the stream that the windows can reach.
    first, stop = max(0, text.stretches.starts[0] - window), text.stretches.stops[-1] + window
    shared = workers.share((text.tokens[first:stop], column_of))

    def gathered(block: slice) -> tuple[Array, Array, Array]:
        starts, places = text.occurrences(words[block])
        text.release_beyond(workers.memory // 2)
        return column_of[words[block]], starts, places - first if first else places

    def spelt_out(item: tuple[slice, tuple[SparseRows, Array]]) -> Pairs:
        block, (uses, weights) = item
        own = np.repeat(words[block].astype(np.int32), np.diff(uses.offsets))
        return Pairs(own, present.take(uses.columns), uses.values, weights)

    visits = counts[words] * 2 * window
    sizes = np.minimum(visits, column_of[words]) + visits // 8
    parts = split_by_weight(sizes, min(_BLOCK_ENTRIES, max(sizes.sum() // 4, _BLOCK_ENTRIES // 8)))
    found = workers.spread(windows.pairs, workers.map(gathered, parts), shared, text.settings.distance_weights())
    yield from workers.counted("Counting", map(spelt_out, zip(parts, found, strict=True)), parts)
