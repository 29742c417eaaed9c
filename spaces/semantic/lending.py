"""What a word's spelling says of its meaning: the mean vector of the other words that share its n-grams."""

from typing import NamedTuple

import numpy as np

from lexspace.numeric import kernels
from lexspace.numeric.algebra import frozen
from lexspace.numeric.arrays import (
    Array,
    Codes,
    concatenated_ranges,
    firsts_of_runs,
    mix,
    offsets_of,
    positions_by_id,
    unit,
)
from lexspace.store.lexicon import Lexicon
from lexspace.store.prepared import Prepared
from lexspace.store.rows import VectorRows
from lexspace.store.spaces import Space

_GRAM_SIZES = (4, 5, 6)
_LONGEST_WORD = 40
# An n-gram's hash and its word's number share one integer, so that one plain sort groups them.
_NUMBER_BITS = np.uint64(20)


class Grams(NamedTuple):
    """N-gram `hashes[g]` occurs in the words `words[offsets[g]:offsets[g + 1]]`."""

    hashes: Array
    offsets: Array
    words: Array

    @staticmethod
    def of(words: list[str]) -> "Grams":
        marked = [f"\x02{word}\x03" if len(word) <= _LONGEST_WORD else "" for word in words]
        characters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), np.uint32)
        owners = np.repeat(np.arange(len(words), dtype=np.uint64), list(map(len, marked)))
        rolling = np.zeros(len(characters) + 1, np.uint64)
        keys = []
        for size in range(1, max(_GRAM_SIZES) + 1):
            rolling = rolling[:-1] * np.uint64(0x100000001B3) + characters[size - 1 :] + np.uint64(1)
            if size in _GRAM_SIZES:
                inside = np.flatnonzero(owners[: len(rolling)] == owners[size - 1 :])
                keys.append(mix(rolling[inside]) << _NUMBER_BITS | owners[inside])
        ordered = np.sort(np.concatenate(keys))
        ordered = ordered[firsts_of_runs(ordered)]
        hashes = ordered >> _NUMBER_BITS
        starts = firsts_of_runs(hashes)
        return Grams(
            hashes[starts],
            np.append(starts, len(hashes)),
            (ordered - (hashes << _NUMBER_BITS)).astype(np.int32),
        )

    def take(self, grams: Array) -> tuple[Array, Array]:
        sizes = self.offsets[grams + 1] - self.offsets[grams]
        return offsets_of(sizes), self.words[concatenated_ranges(self.offsets[grams], sizes)]


def context_grams(space: Space, contexts: Array, lexicon: Lexicon, prepared: Prepared) -> Grams:
    """They change only with the basis."""
    return Grams(**prepared.shared(space.owner, "grams", lambda: Grams.of(lexicon.words(contexts))._asdict()))


class Lenders:
    """The words whose vectors stand for their n-grams. Word i's vector is row `slots[i]` of `vectors`, unless -1."""

    def __init__(self, grams: Grams, ids: Array, counts: Array, slots: Array, vectors: Codes) -> None:
        self._grams = grams
        self._places = positions_by_id(ids, int(ids.max(initial=0)) + 2)
        self._slots = np.append(slots, -1).astype(np.int32)
        self._vectors = frozen(vectors)
        self._weights = np.zeros(len(vectors.codes), np.float32)
        self._weights[slots[slots >= 0]] = np.log1p(counts[slots >= 0].clip(min=1))

    @staticmethod
    def of(space: Space, lexicon: Lexicon, prepared: Prepared) -> "Lenders":
        """The basis's context words, lending their stored vectors."""
        ids, rows = space.basis["contexts"], space.rows
        vectors = rows.coded() if isinstance(rows, VectorRows) else Codes.empty(0, space.dimensions)
        return Lenders(context_grams(space, ids, lexicon, prepared), ids, lexicon.counts[ids], rows.slots(ids), vectors)

    def own_slots(self, ids: Array) -> Array:
        return np.asarray(self._slots[self._places.take(ids, mode="clip")])

    def guess(self, word: str) -> Array:
        """With no guide every n-gram counts alike; their mean then guides a second pass."""
        vector = np.zeros((1, self._vectors.codes.shape[1]), np.float32)
        for _ in range(2):
            vector = self.directions([word], np.array([-1]), vector)
        return np.asarray(vector[0])

    def _holders(self, grams: Array) -> tuple[Array, Array, Array]:
        offsets, words = self._grams.take(grams)
        slots = self._slots[words]
        lending = np.flatnonzero(slots >= 0)
        return lending.searchsorted(offsets), slots[lending], self._weights

    def directions(self, words: list[str], own_slots: Array, guides: Array) -> Array:
        """A unit vector for each word, or zeros. An n-gram counts as far as its mean agrees with the word's guide.

        `own_slots` gives each word's own row among the lenders, or -1, so that it lends nothing to itself.
        """
        out = np.zeros_like(guides)
        if len(self._grams.hashes):
            grams = Grams.of(words)
            places = np.searchsorted(self._grams.hashes, grams.hashes).clip(max=len(self._grams.hashes) - 1)
            shared = np.flatnonzero(self._grams.hashes[places] == grams.hashes)
            holders = self._holders(places[shared])
            users = (*grams.take(shared), own_slots.astype(np.int32))
            total = np.empty(guides.shape[1], np.float32)
            kernels.add_gram_means(holders, users, (self._vectors.codes, self._vectors.scales), guides, total, out)
        return unit(out)
