"""Some of the tokens, as all that counts or looks for words sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexspace.numeric.arrays import Array, blocks, mix
from lexspace.store import mapping
from lexspace.store.lexicon import Lexicon
from lexspace.store.postings import Occurrences, Postings, Stretches
from lexspace.store.settings import Settings

# A text makes postings of its own if the stored ones would give it this many times its size to sift.
_MOST_SIFTED = 1.0
_MOST_SORTED = 30_000_000
_HASHED_STEP = 50_000


def counted(pieces: Iterable[Array], size: int) -> Array:
    """How often each id below `size` occurs; 0 is not counted."""
    totals = np.zeros(size, np.int64)
    for piece in pieces:
        np.add.at(totals, piece, 1)
    totals[0] = 0
    return totals


@dataclass(frozen=True)
class Text:
    """The occurrences in some stretches of `tokens`. Their windows may reach beyond, as far as their documents do.

    `tokens` are word ids with a 0 on both sides of each document, and `words` spells them.
    """

    tokens: Array
    stretches: Stretches
    words: Lexicon
    settings: Settings
    # Postings that cover the stretches, if there are any.
    postings: Sequence[Postings] = ()
    # A quicker way to the words' counts than counting, if there is one.
    known_counts: Callable[[], Array] | None = None

    @cached_property
    def lexicon(self) -> Lexicon:
        """Every word, with its count here."""
        if self.known_counts:
            return self.words.with_counts(self.known_counts())
        return self.words.with_counts(counted(self.stretches.pieces(self.tokens), len(self.words)))

    def words_in_reach(self, reach: int) -> Array:
        """The ids that stand in the text or within `reach` of it, rising."""
        # Only a stretch that begins or ends inside a document has anything beyond it.
        ends = np.union1d(self.stretches.starts, self.stretches.stops.clip(max=len(self.tokens) - 1))
        ends = ends[(self.tokens[ends] != 0) & (self.tokens[ends - 1] != 0)]
        edges = Stretches(ends, ends).widened(reach, len(self.tokens))
        return np.flatnonzero(self.lexicon.counts + counted(edges.pieces(self.tokens), len(self.words)))

    @cached_property
    def _own_postings(self) -> Postings:
        return Postings.of(self.tokens, self.stretches)

    def occurrences(self, ids: Array) -> Occurrences:
        found = [
            (postings, covered, *postings.ranges(ids))
            for postings in self.postings
            if (covered := self.stretches.cover(postings.first, postings.stop)) is not False
        ]
        sifted = sum(int(sizes.sum()) for _, covered, _, sizes in found if not covered)
        is_small = _MOST_SIFTED * self.stretches.size < sifted and self.stretches.size < _MOST_SORTED
        if is_small or not self.postings or "_own_postings" in vars(self):
            return self._own_postings.take(*self._own_postings.ranges(ids))
        parts = []
        for postings, covered, starts, sizes in found:
            if sizes.any():
                part = postings.take(starts, sizes)
                parts.append(part if covered else part.within(self.stretches))
        return Occurrences.join(parts, len(ids))

    def places(self, word: int) -> Array:
        return self.occurrences(np.array([word])).places

    def release_beyond(self, most_bytes: int) -> None:
        """Hand back the mapped pages, if all of them would be more than this."""
        if 2 * self.tokens.nbytes > most_bytes:
            mapping.release(self.tokens, *(postings.places for postings in self.postings))


def windows_at(tokens: Array, places: Array, left: int, right: int) -> Array:
    """For each place, the ids from `left` before it to `right` after it, and 0 outside its document."""
    windows = tokens.take(places[:, None] + np.arange(-left, right + 1), mode="clip")
    # Few windows meet the end of a document.
    rows = np.unique(np.flatnonzero(windows == 0) // windows.shape[1])
    cut = windows[rows]
    for side in (cut[:, :left][:, ::-1], cut[:, left + 1 :]):
        side *= np.logical_and.accumulate(side != 0, axis=1)
    windows[rows] = cut
    return windows


def context_keys(tokens: Array, words: Lexicon, places: Array, offsets: Array) -> Array:
    """For one or more places, a hash of the words at these offsets from each, within its document."""
    reach, factors = int(np.abs(offsets).max()), 2 * np.arange(len(offsets), dtype=np.uint64) + 1
    around = (windows_at(tokens, places[part], reach, reach) for part in blocks(len(places), _HASHED_STEP))
    return np.concatenate([mix(words.hashes.take(windows[:, reach + offsets]) @ factors) for windows in around])
