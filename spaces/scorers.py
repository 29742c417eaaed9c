"""Spaces as queries see them: words in slots, and ways to compare them."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from lexspace.errors import InputError, NotFoundError, UnknownWordError, counted
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, Codes, SparseRows, blocks, divide, lengths, shortened, unit
from lexspace.numeric.metrics import Metric
from lexspace.results import Component, Neighbour
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import EntryRows, Rows, VectorRows
from lexspace.store.spaces import Space
from lexspace.text.words import folding
from lexspace.text.words.rule import TokenRule

_BLOCK_NUMBERS = 2_000_000

# Given how many are wanted: slots that include the best so many, and their scores.
Search = Callable[[int], tuple[Array, Array]]


class Scorer:
    """The words of a space. Slot i holds the word `ids[i]` if `live[i]`."""

    rows: Rows

    def __init__(self, space: Space, lexicon: Lexicon, rule: TokenRule, place: str, *, counted: bool = True) -> None:
        """`place` is what messages call the text. Without `counted`, the lexicon is the space's own."""
        self.space = space
        self.rows = space.rows
        self.ids = space.rows.ids
        self.lexicon = lexicon
        self.rule: TokenRule = rule
        self.place = place
        self.counted = counted

    @cached_property
    def live(self) -> Array:
        return np.asarray((self.ids > 0) & (self.lexicon.counts[self.ids] >= self.space.min_count))

    def with_rows(self, rows: Rows, lexicon: Lexicon) -> Self:
        """The same space over other rows."""
        other = copy(self)
        for name in [name for name in vars(other) if isinstance(getattr(type(self), name, None), cached_property)]:
            delattr(other, name)
        other.space, other.rows, other.ids, other.lexicon = replace(self.space, rows=rows), rows, rows.ids, lexicon
        return other

    def refusal(self, question: str) -> InputError:
        article = "an" if self.space.kind[0] in "aeiou" else "a"
        return InputError(
            f"The space {self.space.name!r} is {article} {self.space.kind} space, which cannot answer {question}."
        )

    def require_operator_metric(self, metric: Metric | None) -> None:
        if metric not in (None, "cosine", "inner"):
            raise self.refusal(f"--metric {metric}; it has cosine and inner")

    def slots_of(self, ids: Array) -> Array:
        """Each word's slot, or -1."""
        is_common = self.lexicon.counts.take(ids, mode="clip") >= self.space.min_count
        return np.where(is_common, self.rows.slots(ids), -1)

    def _spellings(self, word: str) -> Iterator[str]:
        yield word
        yield folding.normalise(word, self.rule)

    def find(self, word: str) -> int:
        """The slot of the word as typed, or else as the index would spell it, or -1."""
        for spelling in self._spellings(word):
            if (slot := int(self.slots_of(np.array(self.lexicon.find(spelling))))) >= 0:
                return slot
        return -1 if self.counted else self._by_folded.get(word.casefold(), -1)

    @cached_property
    def _by_folded(self) -> dict[str, int]:
        slots = self.ranked()[::-1]
        return dict(zip((word.casefold() for word in self.words(slots)), slots.tolist(), strict=True))

    def find_all(self, words: list[str], *, any_case: bool = False) -> Array:
        """`find` for many words. With `any_case`, a word's commonest spelling in another case will do."""
        slots = self.slots_of(self.lexicon.find_all(words))
        missing = np.flatnonzero(slots < 0)
        slots[missing] = self.slots_of(self.lexicon.find_all(folding.normalise(words[i], self.rule) for i in missing))
        if not self.counted or (any_case and not self.rule.folds):
            for place in np.flatnonzero(slots < 0):
                slots[place] = self._by_folded.get(words[place].casefold(), -1)
        return slots

    def _why_empty(self) -> str:
        needed, commonest = self.space.min_count, self.lexicon.counts.max()
        if commonest >= needed:
            return "its word lists leave none, or an interrupted ingest has yet to be run again"
        return (
            f"a word needs {needed} occurrences, and the commonest has {commonest}. "
            "Ingest more text, or add a space with a lower --min-count"
        )

    def require_words(self) -> None:
        # The first slots nearly always settle it, without a look at all.
        first = self.ids[:100]
        if not (self.lexicon.counts[first[first > 0]] >= self.space.min_count).any() and not self.live.any():
            raise NotFoundError(
                f"The space {self.space.name!r} has no vectors yet for {self.place}: {self._why_empty()}."
            )

    def require(self, word: str) -> int:
        if (slot := self.find(word)) >= 0:
            return slot
        from lexspace.spaces.suggestions import near_spellings

        self.require_words()
        count = max(int(self.lexicon.counts[self.lexicon.find(spelling)]) for spelling in self._spellings(word))
        if not self.counted:
            reason = f"is not in the space {self.space.name!r}"
        elif not count:
            reason = f"is unseen: it does not occur in {self.place}"
        elif count < self.space.min_count:
            reason = f"is too rare: it occurs {counted(count, 'time')} in {self.place}, "
            reason += f"and a vector needs {self.space.min_count}"
        else:
            reason = f"occurs {count:,} times, but the space {self.space.name!r} leaves it out"
        raise UnknownWordError(f"{word!r} {reason}.", near_spellings(word, self.lexicon, self.ids[self.live]))

    def words(self, slots: Array) -> list[str]:
        return self.lexicon.words(self.ids[slots])

    def counts(self, slots: Array) -> list[int] | list[None]:
        return self.lexicon.counts[self.ids[slots]].tolist() if self.counted else [None] * len(slots)

    @cached_property
    def _ranked(self) -> Array:
        slots = np.flatnonzero(self.live)
        return slots[self.lexicon.by_frequency(self.ids[slots]) if self.counted else np.argsort(self.ids[slots])]

    def ranked(self, top: int | None = None) -> Array:
        """Slots, commonest word first, or in the order of the imported file."""
        return self._ranked[:top]

    def top(self, search: Search, n: int, inputs: Iterable[str]) -> list[tuple[int, str, float]]:
        """The n best slots, words and scores. No input is among them, in any letter case."""
        barred = {spelling.casefold() for word in inputs for spelling in self._spellings(word)}
        wanted = n + len(barred)
        while True:
            slots, scores = search(wanted)
            chosen = metrics.best(scores, wanted)
            found = zip(slots[chosen].tolist(), self.words(slots[chosen]), scores[chosen].tolist(), strict=True)
            allowed = sorted(
                (item for item in found if item[1].casefold() not in barred),
                key=lambda item: (-item[2], item[1]),
            )
            if len(allowed) >= n or len(chosen) < wanted:
                return allowed[:n]
            wanted *= 2

    def neighbours(self, search: Search, n: int, inputs: list[str]) -> list[Neighbour]:
        found = self.top(search, n, inputs)
        counts = self.counts(np.array([slot for slot, _, _ in found], int))
        return [Neighbour(word, score, count) for (_, word, score), count in zip(found, counts, strict=True)]

    def among_live(self, scores: Array) -> Search:
        slots = np.flatnonzero(self.live)
        return lambda wanted: (slots, scores[slots])

    def similarities(self, first: Array, second: Array, metric: Metric | None) -> Array:
        """For pairs of slots. NaN marks a pair that the space cannot compare."""
        raise NotImplementedError

    def around(self, slot: int, metric: Metric | None) -> Search:
        raise NotImplementedError

    def in_context(self, word: str, context: str, n: int, metric: Metric | None) -> list[Neighbour]:
        """The neighbours of the word as it is used beside these others."""
        raise self.refusal("--context, which is for density spaces")

    def describe(self, word: str, n: int, context: str | None) -> list[Component]:
        """The parts of the word's operator."""
        raise self.refusal("`query density`; add one with `lexspace space add density --kind density`")

    def require_index_vectors(self) -> None:
        raise self.refusal("`export --as index-vectors`, which is for random spaces")


class BagScorer(Scorer):
    """A space in which a bag of words has a place."""

    def point(self, slot: int) -> Array:
        """What `near` and `compare` take for a word."""
        raise NotImplementedError

    def near(self, point: Array, metric: Metric | None) -> Search:
        raise NotImplementedError

    def compare(self, first: Array, second: Array, metric: Metric | None) -> Array:
        raise NotImplementedError

    def around(self, slot: int, metric: Metric | None) -> Search:
        return self.near(self.point(slot), metric)

    def project(self, bags: SparseRows) -> Array:
        """For each row of weights by slot, one vector; cosines between them are the space's similarities."""
        raise NotImplementedError

    def sketches(self, slots: Array) -> Array:
        """Vectors whose weighted sums rank bags of words as `project` does, or nearly."""
        raise NotImplementedError

    def short_sketches(self, slots: Array) -> Codes:
        """The same, no longer than a scan can afford, at one byte a number."""
        codes = Codes.empty(len(slots), shortened(self.sketches(np.zeros(1, int))).shape[1])
        for part in blocks(len(slots), _BLOCK_NUMBERS // self.space.dimensions + 1):
            codes.put(part, shortened(self.sketches(slots[part])))
        return codes

    def probabilities(self) -> Array:
        """Each slot's share of the tokens; for imported vectors, by Zipf's law from the file's order."""
        if self.counted:
            return self.lexicon.shares(self.ids)
        return np.asarray(1 / (np.maximum(self.ids, 1) * np.log(1.78 * len(self.ids) + 1)))


class VectorScorer(BagScorer):
    """A space with one vector a word."""

    rows: VectorRows | EntryRows
    # Whether the direction that all its vectors share has been taken out of them.
    is_centred = False

    def guess(self, word: str) -> Array:
        """A vector from the word's spelling alone."""
        raise self.refusal("--guess")

    def entries(self, slots: Array) -> Array | SparseRows:
        """The vectors in the form in which they are held."""
        return self.vectors(slots)

    def vectors(self, slots: Array) -> Array:
        raise NotImplementedError

    def in_blocks(self, slots: Array) -> list[slice]:
        return blocks(len(slots), _BLOCK_NUMBERS // self.space.dimensions + 1)

    def sketches(self, slots: Array) -> Array:
        return self.vectors(slots)

    def project(self, bags: SparseRows) -> Array:
        sums = np.zeros((bags.height, self.space.dimensions))
        for row in range(bags.height):
            _, slots, weights = bags.part(slice(row, row + 1))
            for block in self.in_blocks(slots):
                sums[row] += weights[block].astype(float) @ self.vectors(slots[block])
        return sums

    def compare(self, first: Array, second: Array, metric: Metric | None) -> Array:
        if metric == "jaccard" and self._is_full:
            first, second = first > 0, second > 0
        return metrics.MEASURES[metric or "cosine"](first.astype(float), second.astype(float))

    @cached_property
    def _is_full(self) -> bool:
        """Where hardly any number is zero, overlap is taken between the positive dimensions."""
        return self.is_centred or (self.vectors(self.ranked(100)) != 0).mean() > 0.95

    def similarities(self, first: Array, second: Array, metric: Metric | None) -> Array:
        parts = (self.compare(self.vectors(first[b]), self.vectors(second[b]), metric) for b in self.in_blocks(first))
        return np.concatenate([np.zeros(0), *parts])

    def point(self, slot: int) -> Array:
        return np.asarray(self.vectors(np.array([slot]))[0])

    def near(self, point: Array, metric: Metric | None) -> Search:
        if metric in (None, "cosine"):
            return self.by_cosines(unit(point.astype(np.float32))[None], lambda cosines, error: cosines[0] + error)
        slots = np.flatnonzero(self.live)
        scores = np.concatenate(
            [self.compare(self.vectors(slots[block]), point, metric) for block in self.in_blocks(slots)]
        )
        return lambda wanted: (slots, scores)

    def by_cosines(self, directions: Array, bound: Callable[[Array, float], Array]) -> Search:
        """Search by a function of the cosines with some unit vectors.

        `bound(cosines, error)` is the highest score that cosines so uncertain allow, the lowest for a negative
        error, and so the score itself for none. Whatever the rough scan leaves in doubt is scored exactly.
        """
        rough, error = self._rough_cosines(directions)
        highest = bound(rough, error) + self._penalties

        def search(wanted: int) -> tuple[Array, Array]:
            least = bound(rough[:, metrics.best(highest, wanted)], -error).min()
            slots = np.flatnonzero(highest >= least)
            if not error:
                return slots, highest[slots]
            return slots, bound(divide(directions @ self.vectors(slots).T, self.rows.lengths[slots]).clip(-1, 1), 0)

        return search

    @cached_property
    def _penalties(self) -> Array:
        return np.where(self.live, 0, -np.inf).astype(np.float32)

    def _rough_cosines(self, directions: Array) -> tuple[Array, float]:
        """Each unit vector's cosine with every slot, and the most by which any can be wrong."""
        raise NotImplementedError


class DenseScorer(VectorScorer):
    rows: VectorRows

    def vectors(self, slots: Array) -> Array:
        return self.rows.vectors(slots)

    def short_sketches(self, slots: Array) -> Codes:
        return Codes(self.rows.codes[slots], self.rows.scales[slots] * self.rows.lengths[slots])

    @cached_property
    def _stored_error(self) -> float:
        return float(self.rows.errors.max())

    def _rough_cosines(self, directions: Array) -> tuple[Array, float]:
        queries = Codes.of(directions)
        error = float(lengths(queries.take(slice(None))[:, : directions.shape[1]] - directions).max())
        return self.rows.coded().products(queries), self._stored_error + error * (1 + self._stored_error) + 1e-5


class SparseScorer(VectorScorer):
    rows: EntryRows

    def entries(self, slots: Array) -> SparseRows:
        return self.rows.matrix.take(slots)

    def vectors(self, slots: Array) -> Array:
        rows = self.entries(slots)
        return rows._replace(values=rows.values.astype(np.float32)).dense(self.space.dimensions)

    def _rough_cosines(self, directions: Array) -> tuple[Array, float]:
        products = np.stack([self.rows.matrix.times(direction) for direction in directions])
        return divide(products, self.rows.lengths).clip(-1, 1), 0
