"""Stored tokens as flat arrays of word ids, with a 0 before each document."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lexspace import limits
from lexspace.numeric.arrays import Array
from lexspace.store.passages import Tokens

MARGIN = limits.WINDOW


class Segment(NamedTuple):
    """A stretch of the stream. Its first and last `MARGIN` ids belong to its neighbours, and serve as context."""

    ids: Array
    is_last: bool

    @property
    def own(self) -> Array:
        return self.ids[MARGIN:-MARGIN]


class Focus(NamedTuple):
    """Only the tokens within `reach` of these words are needed."""

    ids: Array
    reach: int


# Gives the same text afresh each time it is called; it may leave out what is not in focus.
Text = Callable[[Focus | None], Iterator[Segment]]


def _pieces(chunks: Iterable[Tokens]) -> Iterator[Array]:
    previous = None
    for tokens in chunks:
        if len(tokens.file):
            continued = (tokens.file[0], tokens.document[0]) == previous
            yield np.insert(tokens.ids, tokens.offsets[tokens.document_starts()[int(continued) :]], 0)
            previous = tokens.file[-1], tokens.document[-1]


def _thinned(piece: Array, focus: Focus) -> Array:
    """Each word in focus keeps its whole window, so closing the gaps changes nothing that it sees."""
    from lexspace.numeric import kernels

    wanted = np.zeros(max(focus.ids.max(), piece.max(initial=0)) + 1, bool)
    wanted[focus.ids] = True
    kept = np.zeros(len(piece), bool)
    kept[: focus.reach] = kept[-focus.reach :] = True
    kernels.mark_windows(piece, wanted, focus.reach, kept)
    return np.asarray(piece[kept])


def segments(chunks: Iterable[Tokens], most_tokens: int, focus: Focus | None = None) -> Iterator[Segment]:
    """At least one segment. A document may run on from one chunk, and one segment, into the next."""
    held, size = [np.zeros(MARGIN, np.int32)], 0
    for whole in _pieces(chunks):
        piece = _thinned(whole, focus) if focus else whole
        if size > 2 * MARGIN and size + len(piece) > most_tokens:
            ids = np.concatenate(held)
            held, size = [ids[-2 * MARGIN :].copy()], 0
            yield Segment(ids, False)
            del ids
        held.append(piece)
        size += len(piece)
    ids = np.concatenate([*held, np.zeros(MARGIN, np.int32)])
    held.clear()
    yield Segment(ids, True)


def fixed(ids: Array) -> Text:
    """Text that is one segment, margins included."""
    return lambda _: iter([Segment(ids, True)])


def tally(ids: Array, size: int) -> Array:
    """How often each id below `size` occurs; 0 is not counted."""
    counts = np.zeros(size, np.int64)
    # In steps, because bincount first copies its input into 64 bits.
    for start in range(0, len(ids), 1 << 21):
        counts += np.bincount(ids[start : start + (1 << 21)], minlength=size)[:size]
    counts[0] = 0
    return counts
