"""The documents that a question is about."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, firsts_of_runs, padded, split_by_weight
from lexspace.numeric.chance import Sizes, Uses
from lexspace.store.lexicon import Lexicon
from lexspace.store.parses import Parses
from lexspace.store.prepared import Prepared
from lexspace.store.state import State
from lexspace.store.text import Text, counted

# Sums over this many tokens are worth saving for other processes.
_LEAST_SAVED = 2_000_000
_STEP_TOKENS = 2_000_000


class Difference(NamedTuple):
    """The documents that have entered a selection, and those that have left it."""

    entered: Array
    left: Array
    tokens: int


class Selection:
    """The live documents of a corpus, or of all, that meet a condition."""

    def __init__(self, state: State, prepared: Prepared, corpus: str | None = None, where: str | None = None) -> None:
        self.state = state
        self.prepared = prepared
        self.corpus = corpus
        self.where = where
        number = None if corpus is None else state.corpus(corpus).id
        # The only corpus is all the text.
        self._corpus_id = number if len(state.outline.corpora) > 1 else None
        self.key: tuple[object, ...] = (self._corpus_id and corpus, where)
        self.is_everything = self.key == (None, None)

    def __str__(self) -> str:
        if self.where is not None:
            return f"the documents where {self.where}" + (f" in the corpus {self.corpus!r}" if self.corpus else "")
        return f"the corpus {self.corpus!r}" if self.corpus else "the index"

    def part(self, name: object, mask: Array) -> Selection:
        """Some of its documents, such as a group's. What is summed over a small part is not worth keeping."""
        is_large = self.state.documents.sizes(np.flatnonzero(mask)).sum() >= _LEAST_SAVED
        part = Selection(self.state, self.prepared if is_large else Prepared(), self.corpus, self.where)
        part.key, part.is_everything, part.mask = (*self.key, name), False, mask
        return part

    @cached_property
    def mask(self) -> Array:
        documents = self.state.documents
        mask = documents.live if self._corpus_id is None else documents.live & (documents.corpus == self._corpus_id)
        if self.where is None:
            return mask
        from lexspace.store import conditions

        return np.asarray(mask & conditions.meeting(self.state, self.where))

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def text(self) -> Text:
        stretches = self.state.documents.stretches_where(self.mask)
        # Counting through a copy keeps this selection and its text from holding each other in memory.
        return self.state.text(stretches, copy(self)._counts)

    @property
    def lexicon(self) -> Lexicon:
        """All words, with their counts here."""
        return self.state.lexicon if self.is_everything else self.text.lexicon

    def parses_of(self, rows: Array) -> Parses:
        return Parses(self.state.documents, self.state.outline.relations, rows)

    @cached_property
    def parses(self) -> Parses:
        return self.parses_of(np.flatnonzero(self.mask))

    def since(self, earlier: Array) -> Difference | None:
        """How it differs from the mask that it had in another state of this edition, unless that one is later."""
        if len(earlier) > len(self.mask):
            return None
        rows = np.flatnonzero(padded(earlier, len(self.mask)) != self.mask)
        return Difference(rows[self.mask[rows]], rows[~self.mask[rows]], int(self.state.documents.sizes(rows).sum()))

    def counts_in(self, rows: Array) -> Array:
        documents = self.state.documents
        return counted(documents.stretches(rows).pieces(documents.tokens), len(self.state.vocabulary))

    def _counts(self) -> Array:
        whole = self.state.vocabulary.counts
        if self.is_everything:
            return whole
        return self.summed("counts", self.counts_in, known={"mask": self.state.documents.live, "sums": whole})

    def _terms(self, rows: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each word of each document: its id, its count there, and the document's length."""
        documents = self.state.documents
        for part in split_by_weight(documents.sizes(rows) + 1, _STEP_TOKENS):
            sizes = documents.sizes(rows[part])
            keys = np.repeat(np.arange(len(sizes)) << 32, sizes + 1)
            keys |= np.concatenate(list(documents.stretches(rows[part]).pieces(documents.tokens)))
            keys.sort()
            firsts = firsts_of_runs(keys)
            yield keys[firsts].astype(np.int32), np.diff(firsts, append=len(keys)), sizes[keys[firsts] >> 32]

    @cached_property
    def holders(self) -> Array:
        """For each word, the number of documents that have it."""
        size = len(self.state.vocabulary)
        return self.summed("holders", lambda rows: counted((ids for ids, _, _ in self._terms(rows)), size))

    def _uses_in(self, rows: Array) -> Array:
        sums = np.zeros((len(self.state.vocabulary), len(Uses._fields)))
        for ids, counts, lengths in self._terms(rows):
            sums += np.stack(Uses.of(counts, lengths, ids, len(sums)), axis=1)
        sums[0] = 0
        return sums.ravel()

    @cached_property
    def uses(self) -> Uses:
        """For each word."""
        width = len(Uses._fields)
        return Uses(*self.summed("uses", self._uses_in, width=width).reshape(-1, width).T)

    @cached_property
    def sizes(self) -> Sizes:
        lengths = self.state.documents.sizes(np.flatnonzero(self.mask))
        return Sizes.of(lengths, np.zeros(len(lengths), int), 1)

    def summed(
        self, name: object, measure: Callable[[Array], Array], *, width: int = 1, known: dict[str, Array] | None = None
    ) -> Array:
        """A sum over the documents, with `width` numbers for each word. `measure` gives it for some rows.

        It starts from the nearest sum at hand: its own from an earlier state, or another that is `known`.
        """
        edition, key = self.state.outline.edition, (name, self.key)
        earlier = self.prepared.earlier(edition, key)
        starts = [{"mask": np.zeros(0, bool), "sums": np.zeros(0, np.int64)}, *filter(None, (earlier, known))]
        if earlier and (near := self.since(earlier["mask"])) and near.tokens < _LEAST_SAVED // 10:
            difference, start = near, earlier
        else:
            ways = [(way, start) for start in starts if (way := self.since(start["mask"]))]
            difference, start = min(ways, key=lambda way: way[0].tokens)
        sums = padded(start["sums"], width * len(self.state.vocabulary))
        if len(difference.entered):
            sums = sums + measure(difference.entered)
        if len(difference.left):
            sums = sums - measure(difference.left)
        found = self.prepared.keep((edition, key), {"mask": self.mask, "sums": sums})
        if difference.tokens >= _LEAST_SAVED:
            self.prepared.save(edition, key, found)
        return np.asarray(sums)
