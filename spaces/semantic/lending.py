"""What a word's spelling says of its meaning: the mean vector of the other words that share its n-grams."""

from typing import NamedTuple

import numpy as np

from lexspace.numeric import kernels
from lexspace.numeric.algebra import frozen
from lexspace.numeric.arrays import Array, Codes, concatenated_ranges, mix, offsets_of, unit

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
        ordered = ordered[_firsts(ordered)]
        hashes = ordered >> _NUMBER_BITS
        starts = _firsts(hashes)
        return Grams(
            hashes[starts],
            np.append(starts, len(hashes)),
            (ordered - (hashes << _NUMBER_BITS)).astype(np.int32),
        )

    def take(self, grams: Array) -> tuple[Array, Array]:
        sizes = np.diff(self.offsets)[grams]
        return offsets_of(sizes), self.words[concatenated_ranges(self.offsets[grams], sizes)]


def _firsts(ordered: Array) -> Array:
    return np.flatnonzero(np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]]))


class Lenders:
    """The words whose vectors stand for their n-grams. Word i's vector is row `slots[i]` of `vectors`."""

    def __init__(self, words: list[str], counts: Array, slots: Array, vectors: Codes) -> None:
        grams = Grams.of(words)
        self._grams = grams._replace(words=slots.astype(np.int32)[grams.words])
        self._vectors = frozen(vectors)
        self._weights = np.zeros(len(vectors.codes), np.float32)
        self._weights[slots] = np.log1p(counts)

    def directions(self, words: list[str], own_slots: Array, guides: Array) -> Array:
        """A unit vector for each word, or zeros. An n-gram counts as far as its mean agrees with the word's guide.

        `own_slots` gives each word's own row among the lenders, or -1, so that it lends nothing to itself.
        """
        out = np.zeros_like(guides)
        if len(self._grams.hashes):
            grams = Grams.of(words)
            places = np.searchsorted(self._grams.hashes, grams.hashes).clip(max=len(self._grams.hashes) - 1)
            shared = np.flatnonzero(self._grams.hashes[places] == grams.hashes)
            holders = (*self._grams.take(places[shared]), self._weights)
            users = (*grams.take(shared), own_slots.astype(np.int32))
            total = np.empty(guides.shape[1], np.float32)
            kernels.add_gram_means(holders, users, (self._vectors.codes, self._vectors.scales), guides, total, out)
        return unit(out)
