"""A numbered list of words with their counts, quick to open and to search without building a dict."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, hash_runs, offsets_of

if TYPE_CHECKING:
    import pyarrow as pa

# Never part of UTF-8, so it can stand between any two words.
_SEPARATOR = b"\xff"


class Lexicon:
    """Words by id. Id 0 is no word, and an id that has fallen out of use is spelt as nothing."""

    def __init__(self, spellings: Array, starts: Array, counts: Array) -> None:
        self.spellings = spellings
        # Word i lies between the separators at starts[i] and starts[i + 1].
        self.starts = starts
        self.counts = counts

    @staticmethod
    def of(words: pa.Array, counts: Array) -> Lexicon:
        """From an Arrow array of words by id, null where there is none."""
        import pyarrow as pa

        strings = words.cast(pa.large_binary()).fill_null(b"")
        offsets = np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1, strings.offset * 8)
        data = np.frombuffer(strings.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
        offsets = offsets - offsets[0]
        return Lexicon(np.insert(data, offsets, _SEPARATOR[0]), offsets + np.arange(len(offsets)), counts)

    @staticmethod
    def of_list(words: list[str]) -> Lexicon:
        """Words without counts, numbered from 1."""
        import pyarrow as pa

        return Lexicon.of(pa.array([None, *words], pa.large_string()), np.zeros(len(words) + 1, np.int64))

    def arrays(self) -> dict[str, Array]:
        """The constructor's arguments."""
        return {"spellings": self.spellings, "starts": self.starts, "counts": self.counts}

    def with_counts(self, counts: Array) -> Lexicon:
        return Lexicon(self.spellings, self.starts, counts)

    def extended(self, counts: Array) -> Lexicon:
        """With further ids, which have these counts and no spelling."""
        spellings = np.pad(self.spellings, (0, len(counts)), constant_values=_SEPARATOR[0])
        starts = np.append(self.starts, self.starts[-1] + 1 + np.arange(len(counts)))
        return Lexicon(spellings, starts, np.append(self.counts, counts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def _bytes(self) -> bytes:
        return self.spellings.tobytes()

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {word: number for number, word in enumerate(self._bytes.split(_SEPARATOR)[1:-1])}

    def word(self, number: int) -> str:
        return self._bytes[self.starts[number] + 1 : self.starts[number + 1]].decode()

    def words(self, ids: Array) -> list[str]:
        text = self._bytes
        bounds = zip((self.starts[ids] + 1).tolist(), self.starts[ids + 1].tolist(), strict=True)
        return [text[start:stop].decode() for start, stop in bounds]

    def find(self, word: str) -> int:
        """The word's id, or 0."""
        place = self._bytes.find(_SEPARATOR + word.encode(errors="surrogatepass") + _SEPARATOR, 1)
        return 0 if place < 0 else int(np.searchsorted(self.starts, place))

    def find_all(self, words: Iterable[str]) -> Array:
        ids = self._ids
        return np.array([ids.get(word.encode(errors="surrogatepass"), 0) for word in words], np.int64)

    def shares(self, ids: Array) -> Array:
        """The part of all tokens that each word makes up."""
        return np.asarray(self.counts[ids] / max(1, self.counts.sum()))

    def hashes(self, ids: Array) -> Array:
        """A 64-bit hash of each word's spelling."""
        starts = self.starts[ids] + 1
        sizes = self.starts[ids + 1] - starts
        return hash_runs(self.spellings[concatenated_ranges(starts, sizes)], offsets_of(sizes))

    def by_frequency(self, ids: Array) -> Array:
        """The order that puts the commonest first and breaks ties by the word."""
        words = self.words(ids)
        alphabetical = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        return alphabetical[np.argsort(-self.counts[ids[alphabetical]], kind="stable")]


def hash_words(words: list[str]) -> Array:
    return Lexicon.of_list(words).hashes(np.arange(1, len(words) + 1))
