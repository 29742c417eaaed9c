"""What a kind's formulas work from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from lexspace.numeric import alignment
from lexspace.numeric.arrays import Array, offsets_of, positions_by_id
from lexspace.store.lexicon import Lexicon, hash_words
from lexspace.store.prepared import Prepared
from lexspace.store.spaces import GIVEN, Space
from lexspace.store.text import Text, windows_at

if TYPE_CHECKING:
    from lexspace.numeric.windows import Windows
    from lexspace.numeric.workers import Workers

R = TypeVar("R")

# About this many sums are worked out in one piece.
BLOCK_ENTRIES = 3_000_000

_EXCERPTS, _EXCERPT_REACH = 3_000, 150

_INCLUDED, _EXCLUDED = GIVEN + "included", GIVEN + "excluded"


def word_filters(included: Iterable[str] | None, excluded: Iterable[str] | None) -> dict[str, Array]:
    """Filters as a space keeps them."""
    lists = {_INCLUDED: included, _EXCLUDED: excluded}
    return {name: hash_words(list(words)) for name, words in lists.items() if words is not None}


def admitted(space: Space, lexicon: Lexicon, ids: Array) -> Array:
    """The ids that pass the space's word filters."""
    for name, wanted in ((_INCLUDED, True), (_EXCLUDED, False)):
        if name in space.basis:
            ids = ids[np.isin(lexicon.hashes[ids], space.basis[name]) == wanted]
    return ids


@dataclass(frozen=True)
class Job:
    """A space as it stands, the text to compute its rows from, and the space that it rests on, if any."""

    space: Space
    text: Text
    workers: Workers
    source: Space | None = None
    prepared: Prepared = field(default_factory=Prepared)

    @property
    def lexicon(self) -> Lexicon:
        return self.text.lexicon

    def admitted(self, ids: Array) -> Array:
        return admitted(self.space, self.text.words, ids)

    def vocabulary(self, among: Array | None = None) -> Array:
        """The words that have a vector, by rising id."""
        counts, least = self.lexicon.counts, self.space.min_count
        return self.admitted(np.flatnonzero(counts >= least) if among is None else among[counts[among] >= least])

    def rotation(self, ids: Array, new: Array, old: Array) -> Array | None:
        """What turns these words' new vectors, and those of texts, towards their old ones, which may be zeros."""
        if not old.any():
            return None
        stretches = self.text.stretches
        before = offsets_of(stretches.stops - stretches.starts)
        picked = np.linspace(0, stretches.size - 1, _EXCERPTS).astype(np.int64)
        owners = before.searchsorted(picked, "right") - 1
        places = stretches.starts[owners] + picked - before[owners]
        excerpts = windows_at(self.text.tokens, places, _EXCERPT_REACH, _EXCERPT_REACH)
        return alignment.procrustes(
            new, old, self.lexicon.shares(ids), positions_by_id(ids, len(self.lexicon))[excerpts]
        )

    def over_windows(
        self, stage: str, ids: Array, parts: Sequence[slice], column_of: Array, finish: Callable[[slice, Windows], R]
    ) -> Iterator[R]:
        """`finish` of the windows around each part of these words."""
        from lexspace.numeric.windows import Windows

        def one(part: slice) -> R:
            found = self.text.occurrences(ids[part])
            result = finish(part, Windows(self.text.tokens, column_of, *found))
            self.text.release_beyond(self.workers.memory // 2)
            return result

        self.workers.limit_blas()
        return self.workers.counted(f"{stage} {self.space.name}", self.workers.map(one, parts), parts)
