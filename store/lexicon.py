"""A numbered list of words with their counts, quick to open and to search without building a dict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, offsets_of
from lexspace.store.strings import Strings


@dataclass(frozen=True)
class Lexicon:
    """Words by id. Id 0 is no word, and an id that has fallen out of use may be spelt as nothing."""

    spellings: Strings
    # A 64-bit hash of each word's spelling, the same in every index.
    hashes: Array
    counts: Array
    # Tables of sorted hashes, each with its ids beside it. The last is made on demand, for the newest words.
    tables: list[tuple[Array, Array]] = field(default_factory=list)

    @staticmethod
    def of_list(words: list[str]) -> Lexicon:
        """Words without counts, numbered from 1."""
        spellings = Strings.of_list(["", *words])
        return Lexicon(spellings, spellings.hashes(), np.zeros(len(spellings), np.int64))

    @staticmethod
    def of_arrays(arrays: Mapping[str, Array], counts: Array | None = None) -> Lexicon:
        counts = np.zeros(len(arrays["hashes"]), np.int64) if counts is None else counts
        table = arrays["sorted_hashes"], arrays["sorted_ids"]
        return Lexicon(Strings(arrays["offsets"], arrays["data"]), arrays["hashes"], counts, [table])

    def arrays(self) -> dict[str, Array]:
        return {**vars(self.spellings), "hashes": self.hashes, **self.sorted_arrays()}

    def sorted_arrays(self) -> dict[str, Array]:
        return dict(zip(("sorted_hashes", "sorted_ids"), self._table(0), strict=True))

    def with_counts(self, counts: Array) -> Lexicon:
        return replace(self, counts=counts)

    def extended(self, counts: Array, spellings: Strings | None = None) -> Lexicon:
        """With further ids, which have these counts, and these spellings or none."""
        own, more = self.spellings, spellings or Strings(np.zeros(len(counts) + 1, np.int64), np.zeros(0, np.uint8))
        data = np.append(own.data[: own.offsets[-1]], more.data) if spellings else own.data
        spelt = Strings(np.append(own.offsets, own.offsets[-1] + more.offsets[1:]), data)
        hashes = np.append(self.hashes, more.hashes())
        return Lexicon(spelt, hashes, np.append(self.counts, counts), list(self.tables))

    def __len__(self) -> int:
        return len(self.spellings)

    def word(self, number: int) -> str:
        return self.spellings[number]

    def words(self, ids: Array) -> list[str]:
        return self.spellings.take(ids)

    def _table(self, first: int) -> tuple[Array, Array]:
        order = np.argsort(self.hashes[first:]) + first
        return self.hashes[order], order.astype(np.int32)

    def _all_tables(self) -> list[tuple[Array, Array]]:
        if (covered := sum(len(ids) for _, ids in self.tables)) < len(self):
            self.tables.append(self._table(covered))
        return self.tables

    def find(self, word: str) -> int:
        """The word's id, or 0."""
        if word:
            (wanted,) = Strings.of_list([word]).hashes()
            for hashes, ids in self._all_tables():
                for number in ids[hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")].tolist():
                    if self.word(number) == word:
                        return int(number)
        return 0

    def find_all(self, words: Iterable[str] | Strings) -> Array:
        wanted = words if isinstance(words, Strings) else Strings.of_list(list(words))
        keys, found = wanted.hashes(), np.zeros(len(wanted), np.int64)
        # Sorted keys are found several times as fast in a large table.
        order = np.argsort(keys)
        for hashes, ids in self._all_tables():
            places = hashes.searchsorted(keys[order])
            hits = np.flatnonzero(hashes.take(places, mode="clip") == keys[order]) if len(hashes) else places[:0]
            found[order[hits]] = ids[places[hits]]
        for place in self._misspelt(found, wanted).tolist():
            found[place] = self.find(wanted[place])
        return np.where(np.diff(wanted.offsets) > 0, found, 0)

    def _misspelt(self, ids: Array, wanted: Strings) -> Array:
        """The places at which a word has only its hash in common with the one that was wanted."""
        places = np.flatnonzero(ids)
        sizes = wanted.sizes(places)
        alike = sizes == self.spellings.sizes(ids[places])
        same, sizes = places[alike], sizes[alike]
        ours = self.spellings.data[concatenated_ranges(self.spellings.offsets[ids[same]], sizes)]
        differing = np.flatnonzero(ours != wanted.data[concatenated_ranges(wanted.offsets[same], sizes)])
        return np.union1d(places[~alike], same[offsets_of(sizes).searchsorted(differing, "right") - 1])

    def shares(self, ids: Array) -> Array:
        """The part of all tokens that each word makes up."""
        return np.asarray(self.counts[ids] / max(1, self.counts.sum()))

    def alphabetical(self, ids: Array) -> Array:
        words = self.words(ids)
        return np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)

    def by_frequency(self, ids: Array) -> Array:
        """The order that puts the commonest first and breaks ties by the word."""
        alphabetical = self.alphabetical(ids)
        return alphabetical[np.argsort(-self.counts[ids[alphabetical]], kind="stable")]


def hash_words(words: list[str]) -> Array:
    return Strings.of_list(words).hashes()
