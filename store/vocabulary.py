"""The index's words in the cache: spellings that only grow, and tallies as a base and a log of changes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, joined
from lexspace.store.lexicon import Lexicon
from lexspace.store.shelf import Shelf
from lexspace.store.strings import Strings

# Each process that looks a word up sorts the newest words, so only this many are left unsorted.
_MOST_UNSORTED = 8_000


class Tally(NamedTuple):
    """For some words: tokens, uses as a lemma, and churn, which is tokens added plus tokens removed."""

    words: Array
    counts: Array
    lemmas: Array
    churn: Array

    @staticmethod
    def total(parts: Iterable[Tally]) -> Tally:
        """With each word once."""
        columns = [joined(column) for column in zip(*parts, strict=True)] or [joined([])] * 4
        words, places = np.unique(columns[0], return_inverse=True)
        sums = np.zeros((3, len(words)), np.int64)
        for total, column in zip(sums, columns[1:], strict=True):
            np.add.at(total, places, column)
        return Tally(words, *sums)


class Vocabulary:
    def __init__(self, shelf: Shelf) -> None:
        self._arrays = shelf.group("words/")

    def __len__(self) -> int:
        return len(self._arrays["hashes"])

    def _column(self, number: int) -> Array:
        base, log = self._arrays["base"][number], self._arrays["log"]
        if len(base) == len(self) and not len(log):
            return np.asarray(base)
        column = np.concatenate([base, np.zeros(len(self) - len(base), np.int64)])
        np.add.at(column, log[:, 0], log[:, 1 + number])
        return column

    @cached_property
    def counts(self) -> Array:
        return self._column(0)

    @cached_property
    def lemmas(self) -> Array:
        return self._column(1)

    @cached_property
    def churn(self) -> Array:
        return self._column(2)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of_arrays(self._arrays, self.counts)


def start(shelf: Shelf, spellings: Strings, tally: Tally) -> None:
    """Put a whole vocabulary on an empty shelf."""
    base = np.zeros((3, len(spellings)), np.int64)
    base[:, tally.words] = tally[1:]
    arrays = Lexicon(spellings, spellings.hashes(), base[0]).arrays()
    for name in ("offsets", "data", "hashes"):
        shelf.extend(f"words/{name}", arrays.pop(name))
    shelf.put("words/", arrays)
    shelf.put("words/", {"base": base})
    shelf.extend("words/log", np.zeros((0, 4), np.int64))


def add_words(shelf: Shelf, spellings: Strings) -> None:
    shelf.extend("words/offsets", shelf["words/offsets"][-1] + spellings.offsets[1:])
    shelf.extend("words/data", spellings.data)
    shelf.extend("words/hashes", spellings.hashes())
    if len(shelf["words/hashes"]) - len(shelf["words/sorted_ids"]) > _MOST_UNSORTED:
        shelf.put("words/", Lexicon.of_arrays(shelf.group("words/")).sorted_arrays())


def add_tally(shelf: Shelf, tally: Tally) -> None:
    shelf.extend("words/log", np.stack(tally, axis=1))
    if len(shelf["words/log"]) > len(shelf["words/hashes"]) // 8 + _MOST_UNSORTED:
        now = Vocabulary(shelf)
        shelf.put("words/", {"base": np.stack([now.counts, now.lemmas, now.churn])})
        shelf.drop("words/log")
        shelf.extend("words/log", np.zeros((0, 4), np.int64))
