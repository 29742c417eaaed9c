"""Texts as weighted sums of their words."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lexspace.errors import InputError, require_choice
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, SparseRows, divide, unit
from lexspace.numeric.association import MEAN_TAKEN, smooth_inverse_frequency
from lexspace.query.documents import bags
from lexspace.query.options import Scope, Weighting
from lexspace.query.view import View
from lexspace.results import DocumentScore, Projection, Similarity
from lexspace.spaces.scorers import BagScorer, VectorScorer
from lexspace.text.documents import Document
from lexspace.text.source import FilePath
from lexspace.text.words import tokeniser

log = logging.getLogger("lexspace")

# With fewer documents, their frequencies say too little about words.
_TELLING_DOCUMENTS = 1_000
# With few words looked up, searching the lexicon for each is quicker than building a table of it.
_FEW_WORDS = 40


class Projector:
    def __init__(self, view: View, scope: Scope, weighting: Weighting) -> None:
        scorer = view.scorer(scope)
        if not isinstance(scorer, BagScorer):
            raise scorer.refusal("questions about documents")
        scorer.require_words()
        self.scorer = scorer
        self.weighting = weighting
        self.selection = view.selection(scope)
        self._view = view

    @staticmethod
    def of(view: View, scope: Scope, weighting: Weighting | None) -> "Projector":
        documents = sum(corpus.documents for corpus in view.state.outline.corpora.values())
        chosen: Weighting = weighting or ("tfidf" if documents >= _TELLING_DOCUMENTS else "sif")
        require_choice("--weighting", chosen, Weighting)
        return view.remembered(("projector", scope, chosen), lambda: Projector(view, scope, chosen))

    @cached_property
    def word_weights(self) -> Array:
        """For each slot."""
        if self.weighting == "sif":
            return smooth_inverse_frequency(self.scorer.probabilities()).astype(np.float32)
        return self._rarities() if self.weighting == "tfidf" else np.ones(len(self.scorer.ids), np.float32)

    def _rarities(self) -> Array:
        """Inverse document frequencies."""
        if not self.selection.size:
            raise InputError(
                "tfidf takes its document frequencies from the index, which holds no text. Try --weighting sif."
            )
        by_id = self.selection.holders
        if self.scorer.counted:
            holders = by_id[self.scorer.ids]
        else:
            holders = np.zeros(len(self.scorer.ids) + 1, np.int64)
            np.maximum.at(holders, self._view.slots_of(self.scorer, np.arange(len(by_id))), by_id)
        return np.asarray(np.log((self.selection.size + 1) / (holders[: len(self.scorer.ids)] + 0.5)), np.float32)

    @cached_property
    def background(self) -> SparseRows:
        """The whole corpus as one bag. What all texts share says nothing, so it is taken from each word of each.

        S-Space's two weightings stay plain sums, and an operator has the fully mixed state taken from it already.
        """
        slots = np.flatnonzero(self.scorer.live).astype(np.int32)
        if self.weighting in ("tf", "binary") or not isinstance(self.scorer, VectorScorer) or len(slots) < 2:
            slots = slots[:0]
        weights = (self.word_weights * self.scorer.probabilities())[slots]
        return SparseRows(np.array([0, len(slots)]), slots, (MEAN_TAKEN * weights / weights.sum()).astype(np.float32))

    @cached_property
    def _mean(self) -> Array:
        def compute() -> dict[str, Array]:
            return {"mean": self.scorer.project(self.background)[0]}

        return self._view.lasting(self.scorer.space, self.selection, ("mean", self.weighting), compute)["mean"]

    def project(self, weighted: SparseRows) -> Array:
        return np.asarray(self.scorer.project(weighted) - weighted.row_sums(weighted.values)[:, None] * self._mean)

    def weighted(self, counts: SparseRows) -> SparseRows:
        frequencies = np.ones(1, np.float32) if self.weighting == "binary" else counts.values.astype(np.float32)
        return counts._replace(values=self.word_weights.take(counts.columns) * frequencies)

    def bags(self, texts: Sequence[str]) -> tuple[SparseRows, Array]:
        """Weighted bags, and the share of each text's tokens that they hold."""
        # Imported vectors bring no rule for finding words; with cased ones, the exact spelling goes first.
        split_words = tokeniser.split if self.scorer.counted else tokeniser.as_written
        split = [split_words(text, self._view.settings.rule) for text in texts]
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(word, len(numbers)) for words in split for word in words], int)
        few = len(numbers) <= _FEW_WORDS
        slots = (
            np.array([self.scorer.find(word) for word in numbers], int) if few else self.scorer.find_all(list(numbers))
        )
        sizes = np.array(list(map(len, split)), int)
        counts = bags.bags_of(sizes, slots[codes])
        return self.weighted(counts), divide(counts.row_sums(counts.values.astype(float)), sizes)

    def no_known_word(self, what: str) -> InputError:
        return InputError(f"No word of {what} has a vector in the space {self.scorer.space.name!r}.")

    def _projections(self, read: Sequence[tuple[str | None, Document]]) -> list[Projection]:
        weighted, coverage = self.bags([str(document.text) for _, document in read])
        if not coverage.any():
            raise self.no_known_word(", ".join(dict.fromkeys(path or "the text" for path, _ in read)) or "the text")
        if not coverage.all():
            log.warning(
                "%s of %s documents have no known word, and so no vector.",
                (coverage == 0).sum(),
                len(coverage),
            )
        return [
            Projection(
                path,
                item.number,
                share,
                vector.tolist() if share else None,
                item.id or (path and f"{path}#{item.number}"),
                dict(item.fields),
            )
            for (path, item), share, vector in zip(read, coverage.tolist(), self.project(weighted), strict=True)
        ]

    def texts(self, texts: Sequence[str]) -> list[Projection]:
        return self._projections([(None, Document(number, text)) for number, text in enumerate(texts, 1)])

    def _read(self, paths: list[FilePath], reading: Mapping[str, Any]) -> list[list[tuple[str, Document]]]:
        from lexspace.text.reading import read_documents

        return read_documents(paths, reading, self._view.settings.rule)

    def files(self, paths: list[FilePath], reading: Mapping[str, Any]) -> list[Projection]:
        read = zip(paths, self._read(paths, reading), strict=True)
        return self._projections(
            [item for path, items in read for item in items or [(os.fspath(path), Document(1, ""))]]
        )

    def similarity(self, texts: Mapping[str, str]) -> Similarity:
        """Of two texts, each under the name by which a message should call it."""
        weighted, coverage = self.bags(list(texts.values()))
        for name, share in zip(texts, coverage, strict=True):
            if not share:
                raise self.no_known_word(name)
        vectors = self.project(weighted)
        return Similarity(float(metrics.cosine(vectors[0], vectors[-1])))

    def file_similarity(self, a: FilePath, b: FilePath, reading: Mapping[str, Any]) -> Similarity:
        read = zip((a, b), self._read([a, b], reading), strict=True)
        return self.similarity(
            {os.fspath(path): "\n".join(str(item.text) for _, item in items) for path, items in read}
        )

    def evaluate(self, texts: FilePath, scores: FilePath, encoding: str) -> DocumentScore:
        from lexspace.query.evaluation import testsets

        (lines,) = self._read([texts], {"unit": "line", "encoding": encoding, "layout": "text"})
        weighted, coverage = self.bags([str(line.text) for _, line in lines])
        human = testsets.read_score_matrix(scores, weighted.height, encoding)
        directions = unit(self.project(weighted))
        first, second = np.triu_indices(len(directions), 1)
        known = (coverage[first] > 0) & (coverage[second] > 0)
        predicted = (directions @ directions.T)[first, second]
        return DocumentScore(
            metrics.correlation(metrics.pearson, predicted[known], human[known]), float(coverage.mean())
        )
