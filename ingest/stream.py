"""Stored tokens as flat arrays of word ids, with a 0 before each document."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lexspace import limits
from lexspace.arrays import Array
from lexspace.store.passages import Tokens

MARGIN = limits.WINDOW


class Segment(NamedTuple):
    """A stretch of the stream. Its first and last `MARGIN` ids belong to its neighbours, and serve as context."""

    ids: Array
    is_last: bool

    @property
    def own(self) -> Array:
        return self.ids[MARGIN:-MARGIN]


# Gives the same text afresh each time it is called.
Text = Callable[[], Iterator[Segment]]


def segments(chunks: Iterable[Tokens], most_tokens: int) -> Iterator[Segment]:
    """At least one segment. A document may run on from one chunk, and one segment, into the next."""
    held = [np.zeros(MARGIN, np.int32)]
    size, previous = 0, None
    for tokens in chunks:
        if not len(tokens.file):
            continue
        if size > 2 * MARGIN and size + len(tokens.ids) > most_tokens:
            ids = np.concatenate(held)
            held, size = [ids[-2 * MARGIN :].copy()], 0
            yield Segment(ids, False)
            del ids
        continued = (tokens.file[0], tokens.document[0]) == previous
        held.append(np.insert(tokens.ids, tokens.offsets[tokens.document_starts()[int(continued) :]], 0))
        size, previous = size + len(held[-1]), (tokens.file[-1], tokens.document[-1])
    ids = np.concatenate([*held, np.zeros(MARGIN, np.int32)])
    held.clear()
    yield Segment(ids, True)


def tally(ids: Array, size: int) -> Array:
    """How often each id below `size` occurs; 0 is not counted."""
    counts = np.zeros(size, np.int64)
    # In steps, because bincount first copies its input into 64 bits.
    for start in range(0, len(ids), 1 << 21):
        counts += np.bincount(ids[start : start + (1 << 21)], minlength=size)[:size]
    counts[0] = 0
    return counts
