"""A `cdt` space: operators worked out from the stored arcs when they are asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, SparseRows, divide, fingerprint, offsets_of, scattered
from lexspace.numeric.metrics import Metric
from lexspace.numeric.workers import Workers
from lexspace.results import Component
from lexspace.spaces.cdt import kets, modes
from lexspace.spaces.job import admitted
from lexspace.spaces.scorers import Scorer, Search
from lexspace.store.documents import ARCS
from lexspace.store.rows import Rows
from lexspace.store.selection import Selection
from lexspace.store.spaces import Space
from lexspace.text.words import folding

_SHORTLIST = 100
_RELIABLE_COUNT = 10
_SHOWN_WORDS = 8


class CdtScorer(Scorer):
    def __init__(self, space: Space, selection: Selection) -> None:
        state = selection.state
        self._selection = selection
        self._modes: dict[str, list[str]] = space.settings["modes"]
        self._dimensions = space.dimensions
        mode_of = np.array([*(mode for mode, own in enumerate(self._modes.values()) for _ in own), -1])
        self._down, self._up = (mode_of[labels] for labels in modes.label_numbers(self._modes, state.outline.relations))
        known = {"mask": state.documents.live, "sums": state.vocabulary.lemmas}
        lemmas = selection.summed(
            "lemmas", lambda rows: scattered(*selection.parses_of(rows).lemma_counts(), len(state.lexicon)), known=known
        )
        lexicon = state.lexicon.with_counts(lemmas)
        rows = Rows.bare(admitted(space, lexicon, np.flatnonzero(lemmas)))
        super().__init__(replace(space, rows=rows), lexicon, state.settings.rule, str(selection))
        # For each mode and context number: the word's id, and ln(C_m / c_m(x)).
        self._contexts, self._surprisals = self._marginals()

    def _spellings(self, word: str) -> Iterator[str]:
        yield word
        yield folding.lemma(word, self.rule)

    def _why_empty(self) -> str:
        return super()._why_empty() if self.lexicon.counts.any() else "there is no parsed text"

    def _marginals(self) -> tuple[Array, Array]:
        order, size = len(self._modes), len(self.lexicon)

        def measure(rows: Array) -> Array:
            edges = self._selection.parses_of(rows).edges(self._down, self._up)
            return np.bincount(edges.neighbour.astype(np.int64) * order + edges.group, minlength=size * order)

        uses = self._selection.summed(("neighbours", self.space.owner), measure, width=order).reshape(size, order).T
        contexts = np.zeros((order, self._dimensions + 1), np.int64)
        surprisals = np.zeros(contexts.shape)
        for mode, wanted in enumerate(self.space.basis["vocabularies"]):
            own = np.flatnonzero(uses[mode])
            _, numbers, places = np.intersect1d(wanted, self.lexicon.hashes[own], return_indices=True)
            contexts[mode, numbers + 1] = own[places]
            surprisals[mode, numbers + 1] = np.log(uses[mode].sum() / uses[mode, own[places]])
        return contexts, surprisals

    @cached_property
    def _numbers(self) -> Array:
        """For each mode and word id, its number as a context word, or 0."""
        table = np.zeros((len(self._modes), len(self.lexicon)), np.int32)
        np.put_along_axis(table, self._contexts, np.arange(self._dimensions + 1), axis=1)
        table[:, 0] = 0
        return table

    def _associations(self, slots: Array) -> Iterator[kets.Associations]:
        ids = self.ids[slots]
        parses = self._selection.parses
        words, places, groups, neighbours = parses.edges(self._down, self._up, ids)
        contexts = self._numbers[groups, neighbours]
        order = np.flatnonzero(contexts)
        order = order[np.lexsort((places[order] * len(self._modes) + groups[order], words[order]))]
        bounds = np.searchsorted(words[order], [ids, ids + 1]).T
        for word, (start, stop) in zip(ids, bounds, strict=True):
            own = order[start:stop]
            occurrences, documents = (
                np.cumsum(np.diff(column, prepend=-1) != 0) - 1
                for column in (places[own], parses.documents_at(places[own]))
            )
            found = kets.document_kets(occurrences, documents, groups[own], contexts[own], len(self._modes))
            yield kets.Associations(found, self.lexicon.counts[word], self._surprisals, self.space.settings["delta"])

    def _operator(self, associations: kets.Associations) -> kets.Operator | None:
        return associations.operator(self.space.settings["entries"], self._dimensions)

    def similarities(self, first: Array, second: Array, metric: Metric | None) -> Array:
        """As in CDT, a pair is left out if a word has no operator or the two do not overlap."""
        self.require_operator_metric(metric)

        def measured(associations: kets.Associations) -> tuple[kets.Operator | None, float]:
            operator = self._operator(associations)
            return operator, kets.inner_product(
                operator, operator, self._dimensions
            ) if operator and metric != "inner" else 1

        def score(pair: tuple[int, int]) -> float:
            (a, square_a), (b, square_b) = operators[pair[0]], operators[pair[1]]
            product = kets.inner_product(a, b, self._dimensions) if a and b else 0
            return float(product / np.sqrt(square_a * square_b)) if product else np.nan

        slots = np.union1d(first, second)
        with Workers() as workers:
            operators = dict(zip(slots.tolist(), workers.map(measured, self._associations(slots)), strict=True))
            return np.array(list(workers.map(score, zip(first.tolist(), second.tolist(), strict=True))))

    def _diagonals(self) -> dict[str, Array]:
        """For each slot, unit-length weights on single arcs: a quick stand-in for its operator."""
        words, _, groups, neighbours = self._selection.parses.edges(self._down, self._up)
        slots, contexts = self.slots_of(words), self._numbers[groups, neighbours]
        keys = (slots.astype(np.int64) << 32 | groups * (self._dimensions + 1) + contexts)[
            (slots >= 0) & (contexts > 0)
        ]
        keys, uses = np.unique(keys, return_counts=True)
        slots, columns = keys >> 32, keys.astype(np.int32)
        rarity = np.log(uses / self.lexicon.counts[self.ids[slots]]) + self._surprisals.ravel()[columns]
        weights = np.maximum(rarity, 0.01) * np.sqrt(uses)
        rows = SparseRows(offsets_of(np.bincount(slots, minlength=len(self.ids))), columns, weights)
        return rows._replace(
            values=divide(weights, np.sqrt(rows.row_sums(weights**2))[slots]).astype(np.float32)
        )._asdict()

    def around(self, slot: int, metric: Metric | None) -> Search:
        """Exact scores for a shortlist, which grows with the number wanted."""
        selection = self._selection
        # Text that was not parsed changes nothing here.
        documents, edition = selection.state.documents, selection.state.outline.edition
        parsed = np.flatnonzero(selection.mask & (np.diff(documents.bounds[:, ARCS]) > 0))
        version = f"{edition} {fingerprint(np.ones(len(parsed)), parsed)}"
        arrays = selection.prepared.shared(self.space.owner, ("diagonals", selection.key), self._diagonals, version)
        diagonals = SparseRows(**arrays)
        rough = diagonals.times(diagonals.take(np.array([slot])).dense(self._surprisals.size)[0])
        # A word seen once or twice matches whatever shares its one context, so such words fill up last.
        rough += 2 * ((self.lexicon.counts[self.ids] >= _RELIABLE_COUNT) & (rough > 0))
        rough[~self.live] = -np.inf

        def search(wanted: int) -> tuple[Array, Array]:
            size = _SHORTLIST + 2 * wanted
            slots = metrics.best(rough, size)
            slots = slots[self.lexicon.by_frequency(self.ids[slots])]
            slots = slots[np.argsort(-rough[slots], kind="stable")][: 2 * size]
            return slots, np.nan_to_num(self.similarities(np.full(len(slots), slot), slots, metric), nan=-np.inf)

        return search

    def _spelt(self, element: Array) -> str:
        filled = (
            (name, self.lexicon.word(self._contexts[mode, element[mode]]))
            for mode, name in enumerate(self._modes)
            if element[mode]
        )
        return " ".join(f"{name}:{word}" for name, word in filled)

    def describe(self, word: str, n: int, context: str | None) -> list[Component]:
        """The heaviest entries, then each mode's partial trace. The operator has no entropy: it is not positive."""
        if context is not None:
            raise self.refusal("--context, which is for density spaces")
        associations = next(self._associations(np.array([self.require(word)])))
        if (operator := self._operator(associations)) is None:
            raise InputError(f"{word!r} has no operator: none of its neighbours is among the space's context words.")
        entries = operator.matrix.tocoo()
        rows = []
        for number, place in enumerate(np.lexsort((entries.col, entries.row, entries.data.round(12)))[::-1][:n], 1):
            pair = [self._spelt(operator.elements[side[place]]) for side in (entries.row, entries.col)]
            rows.append(Component(number, None, pair, None, weight=float(entries.data[place])))
        for mode, (name, shares) in enumerate(
            zip(self._modes, associations.partial_traces(self._dimensions), strict=True)
        ):
            heaviest = np.argsort(-shares, kind="stable")[: min(_SHOWN_WORDS, np.count_nonzero(shares))]
            if len(heaviest):
                rows.append(
                    Component(
                        name,
                        None,
                        self.lexicon.words(self._contexts[mode, heaviest]),
                        None,
                        shares=shares[heaviest].tolist(),
                    )
                )
        return rows
