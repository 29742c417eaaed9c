"""A `cdt` space: operators worked out from the stored arcs when they are asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, SparseRows, divide, offsets_of
from lexspace.numeric.metrics import Metric
from lexspace.numeric.workers import Workers
from lexspace.query.results import Component
from lexspace.query.view import View
from lexspace.spaces.base import admitted
from lexspace.spaces.cdt import kets
from lexspace.spaces.cdt.kind import numbered_labels
from lexspace.spaces.scorers import Search, WordSpace
from lexspace.store import arcs, counts
from lexspace.store.rows import Held, Rows
from lexspace.store.session import Session
from lexspace.text import tokeniser

_SHORTLIST = 100
_RELIABLE_COUNT = 10
_SHOWN_WORDS = 8


class CdtSpace(WordSpace):
    def __init__(self, view: View, held: Held, corpus: str | None) -> None:
        self._view = view
        self._corpus_id = view.corpus_id(corpus)
        self._modes: dict[str, list[str]] = held.space.settings["modes"]
        self._dimensions = held.space.dimensions
        marginals = view.published.derived(("marginals", held.space.id, self._corpus_id), lambda: self._marginals(held))
        # For each mode and context number: the word's id, and ln(C_m / c_m(x)).
        self._contexts, self._surprisals = marginals["contexts"], marginals["surprisals"]
        lexicon = view.published.lexicon.with_counts(marginals["lemmas"])
        rows = Rows(admitted(held, lexicon, np.flatnonzero(lexicon.counts)), {})
        super().__init__(replace(held, rows=rows), lexicon, view.settings.tokens, corpus)

    def _spellings(self, word: str) -> Iterator[str]:
        yield word
        yield tokeniser.lemma(word, self.rule)

    def _groups(self, session: Session) -> arcs.Groups:
        labels = numbered_labels(self._modes, list(arcs.count_relations(session)))
        mode_of = [*(mode for mode, own in enumerate(self._modes.values()) for _ in own), -1]
        return labels._replace(
            down=[mode_of[label] for label in labels.down], up=[mode_of[label] for label in labels.up]
        )

    def _marginals(self, held: Held) -> dict[str, Array]:
        lexicon, vocabularies = self._view.published.lexicon, held.arrays["vocabularies"]
        with self._view.database.read() as session:
            lemmas = counts.load_tally(session, len(lexicon), self._corpus_id).lemmas
            modes, neighbours, uses = arcs.count_neighbours(session, self._groups(session), self._corpus_id)
        contexts = np.zeros((len(vocabularies), self._dimensions + 1), np.int64)
        surprisals = np.zeros(contexts.shape)
        for mode, wanted in enumerate(vocabularies):
            own = (modes == mode) & (neighbours < len(lexicon))
            _, numbers, places = np.intersect1d(wanted, lexicon.hashes(neighbours[own]), return_indices=True)
            contexts[mode, numbers + 1] = neighbours[own][places]
            surprisals[mode, numbers + 1] = np.log(uses[modes == mode].sum() / uses[own][places])
        return {"lemmas": lemmas, "contexts": contexts, "surprisals": surprisals}

    @cached_property
    def _numbers(self) -> Array:
        """For each mode and word id, its number as a context word, or 0."""
        table = np.zeros((len(self._modes), len(self.lexicon) + 1), np.int32)
        np.put_along_axis(table, self._contexts, np.arange(self._dimensions + 1), axis=1)
        table[:, 0] = 0
        return table

    def _associations(self, slots: Array) -> Iterator[kets.Associations]:
        ids = self.ids[slots]
        with self._view.database.read() as session:
            words, files, documents, tokens, modes, neighbours = arcs.edges_of(
                session, self._groups(session), self._corpus_id, ids
            )
        contexts = self._numbers[modes, np.minimum(neighbours, len(self.lexicon))]
        order = np.flatnonzero(contexts)
        order = order[
            np.lexsort(
                (
                    tokens[order] * len(self._modes) + modes[order],
                    words[order].astype(np.int64) << 32 | files[order],
                )
            )
        ]
        bounds = np.searchsorted(words[order], [ids, ids + 1]).T
        for word, (start, stop) in zip(ids, bounds, strict=True):
            own = order[start:stop]
            new_file = np.diff(files[own], prepend=-1) != 0
            occurrences, numbered = (
                np.cumsum(new_file | (np.diff(column[own], prepend=-1) != 0)) - 1 for column in (tokens, documents)
            )
            found = kets.document_kets(occurrences, numbered, modes[own], contexts[own], len(self._modes))
            yield kets.Associations(found, self.lexicon.counts[word], self._surprisals, self.space.settings["delta"])

    def _operator(self, associations: kets.Associations) -> kets.Operator | None:
        return associations.operator(self.space.settings["entries"], self._dimensions)

    def similarities(self, first: Array, second: Array, metric: Metric | None) -> Array:
        """As in CDT, a pair is left out if a word has no operator or the two do not overlap."""
        if metric not in (None, "cosine", "inner"):
            raise self.refusal(f"--metric {metric}; it has cosine and inner")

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
        with self._view.database.read() as session:
            words, modes, neighbours, uses = arcs.count_edges(session, self._groups(session), self._corpus_id)
        slots, contexts = (
            self.slots_of(words),
            self._numbers[modes, np.minimum(neighbours, len(self.lexicon))],
        )
        kept = np.flatnonzero((slots >= 0) & (contexts > 0))
        kept = kept[np.argsort(slots[kept], kind="stable")]
        columns = (modes[kept] * (self._dimensions + 1) + contexts[kept]).astype(np.int32)
        weights = np.maximum(
            np.log(uses[kept] / self.lexicon.counts[words[kept]]) + self._surprisals.ravel()[columns], 0.01
        ) * np.sqrt(uses[kept])
        rows = SparseRows(offsets_of(np.bincount(slots[kept], minlength=len(self.ids))), columns, weights)
        return rows._replace(
            values=divide(weights, np.sqrt(rows.row_sums(weights**2))[slots[kept]]).astype(np.float32)
        )._asdict()

    def around(self, slot: int, metric: Metric | None) -> Search:
        """Exact scores for a shortlist, which grows with the number wanted."""
        diagonals = SparseRows(
            **self._view.published.derived(("diagonals", self.space.id, self._corpus_id), self._diagonals)
        )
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

    def describe(self, word: str, n: int) -> list[Component]:
        """The heaviest entries, then each mode's partial trace. The operator has no entropy: it is not positive."""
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
