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
from lexspace.query.documents import bags
from lexspace.query.options import FilePath, Weighting
from lexspace.query.results import DocumentScore, Projection, Similarity
from lexspace.query.view import View
from lexspace.spaces.scorers import Projecting, VectorSpace
from lexspace.text import tokeniser

log = logging.getLogger("lexspace")

SIF_SMOOTHING = 5e-5
# With fewer documents, their frequencies say too little about words.
_TELLING_DOCUMENTS = 1_000
# Taking out all of the mean would leave nothing of a text that is most of its corpus.
_MEAN_TAKEN = 0.6
# With few words looked up, searching the lexicon for each is quicker than building a table of it.
_FEW_WORDS = 40


def smooth_inverse_frequency(probabilities: Array) -> Array:
    """Arora, Liang and Ma (2017)."""
    return np.asarray(SIF_SMOOTHING / (SIF_SMOOTHING + probabilities))


def probabilities(space: Projecting) -> Array:
    """Each slot's share of the tokens; for imported vectors, by Zipf's law from the file's order."""
    if space.counted:
        return space.lexicon.shares(space.ids)
    return np.asarray(1 / (np.maximum(space.ids, 1) * np.log(1.78 * len(space.ids) + 1)))


class Projector:
    def __init__(self, view: View, name: str | None, corpus: str | None, weighting: Weighting | None) -> None:
        documents = sum(count for *_, count, _ in view.published.catalogue["corpora"])
        self.weighting = weighting or ("tfidf" if documents >= _TELLING_DOCUMENTS else "sif")
        require_choice("--weighting", self.weighting, Weighting)
        space = view.space(name, corpus)
        if not isinstance(space, Projecting):
            raise space.refusal("questions about documents")
        space.require_words()
        self.space = space
        self.key = (space.space.id, space.corpus, self.weighting)
        self._view = view

    @cached_property
    def _word_weights(self) -> Array:
        if self.weighting == "sif":
            return smooth_inverse_frequency(probabilities(self.space))
        if self.weighting != "tfidf":
            return np.ones(len(self.space.ids))
        return self._view.published.derived(("weights", *self.key), lambda: {"idf": self._rarities()})["idf"]

    def _rarities(self) -> Array:
        """Inverse document frequencies."""
        stored = bags.stored_bags(self._view, self.space, self.space.corpus).counts
        if not stored.height:
            raise InputError(
                "tfidf takes its document frequencies from the index, which holds no text. Try --weighting sif."
            )
        holders = np.bincount(stored.columns, minlength=len(self.space.ids))
        return np.asarray(np.log((stored.height + 1) / (holders + 0.5)))

    @cached_property
    def background(self) -> SparseRows | None:
        """The whole corpus as one bag. What all texts share says nothing, so it is taken from each word of each.

        S-Space's two weightings stay plain sums, and an operator has the fully mixed state taken from it already.
        """
        if self.weighting in ("tf", "binary") or not isinstance(self.space, VectorSpace):
            return None
        slots = np.flatnonzero(self.space.live)
        weights = (self._word_weights * probabilities(self.space))[slots]
        return (
            SparseRows(np.array([0, len(slots)]), slots, _MEAN_TAKEN * weights / weights.sum())
            if len(slots) > 1
            else None
        )

    @cached_property
    def _mean(self) -> Array:
        def compute() -> dict[str, Array]:
            return {"mean": np.zeros(1) if self.background is None else self.space.project(self.background)[0]}

        return self._view.published.derived(("mean", *self.key), compute)["mean"]

    def project(self, weighted: SparseRows) -> Array:
        return np.asarray(self.space.project(weighted) - weighted.row_sums(weighted.values)[:, None] * self._mean)

    def weighted(self, counts: SparseRows) -> SparseRows:
        frequencies = np.ones(1, np.float32) if self.weighting == "binary" else counts.values.astype(np.float32)
        return counts._replace(values=self._word_weights.astype(np.float32).take(counts.columns) * frequencies)

    def bags(self, texts: Sequence[str]) -> tuple[SparseRows, Array]:
        """Weighted bags, and the share of each text's tokens that they hold."""
        # Imported vectors bring no rule for finding words; with cased ones, the exact spelling goes first.
        cased = not self.space.counted and self._view.settings.tokens == "words"
        rule = self._view.settings.tokens
        split = [tokeniser.pattern(rule).findall(text) if cased else tokeniser.split(text, rule) for text in texts]
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(word, len(numbers)) for words in split for word in words], int)
        few = len(numbers) <= _FEW_WORDS
        slots = (
            np.array([self.space.find(word) for word in numbers], int) if few else self.space.find_all(list(numbers))
        )
        sizes = np.array(list(map(len, split)), int)
        counts = bags.bags_of(sizes, slots[codes])
        return self.weighted(counts), divide(counts.row_sums(counts.values.astype(float)), sizes)

    def no_known_word(self, what: str) -> InputError:
        return InputError(f"No word of {what} has a vector in the space {self.space.space.name!r}.")

    def _projections(self, sources: list[tuple[str | None, int]], texts: Sequence[str]) -> list[Projection]:
        weighted, coverage = self.bags(texts)
        if not coverage.any():
            raise self.no_known_word(", ".join(dict.fromkeys(path or "the text" for path, _ in sources)) or "the text")
        if not coverage.all():
            log.warning(
                "%s of %s documents have no known word, and so no vector.",
                (coverage == 0).sum(),
                len(coverage),
            )
        found = zip(sources, coverage.tolist(), self.project(weighted), strict=True)
        return [Projection(*source, share, vector.tolist() if share else None) for source, share, vector in found]

    def texts(self, texts: Sequence[str]) -> list[Projection]:
        return self._projections([(None, number) for number in range(1, len(texts) + 1)], texts)

    def _read(self, paths: list[FilePath], reading: Mapping[str, Any]) -> list[list[str]]:
        from lexspace.text.reading import read_documents

        return read_documents(paths, reading, self._view.settings.tokens)

    def files(self, paths: list[FilePath], reading: Mapping[str, Any]) -> list[Projection]:
        read = [
            (os.fspath(path), number, text)
            for path, texts in zip(paths, self._read(paths, reading), strict=True)
            for number, text in enumerate(texts or [""], 1)
        ]
        return self._projections([(path, number) for path, number, _ in read], [text for _, _, text in read])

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
        return self.similarity({os.fspath(path): "\n".join(texts) for path, texts in read})

    def evaluate(self, texts: FilePath, scores: FilePath, encoding: str) -> DocumentScore:
        from lexspace.query.evaluation import testsets

        (lines,) = self._read([texts], {"unit": "line", "encoding": encoding, "layout": "text"})
        weighted, coverage = self.bags(lines)
        human = testsets.read_score_matrix(scores, weighted.height, encoding)
        directions = unit(self.project(weighted))
        first, second = np.triu_indices(len(directions), 1)
        known = (coverage[first] > 0) & (coverage[second] > 0)
        predicted = (directions @ directions.T)[first, second]
        return DocumentScore(
            metrics.correlation(metrics.pearson, predicted[known], human[known]), float(coverage.mean())
        )
