"""A is to B as C is to what?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lexspace.errors import UsageError, require_choice
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, blocks, divide, lengths, unit
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.query.words.neighbours import operand
from lexspace.query.words.phrases import with_phrases
from lexspace.results import Answer
from lexspace.spaces.scorers import VectorScorer

Method = Literal["add", "mul"]
Distance = Literal["cosine", "euclidean", "manhattan", "average"]

_EPSILON = np.float32(0.001)
# Scores for this many pairs of question and candidate stay in the processor's cache.
_CACHED_SCORES = 150_000


@dataclass(frozen=True)
class Rule:
    method: Method
    metric: Distance
    normalise: bool

    @staticmethod
    def of(method: Method | None, metric: Distance | None, normalise: bool) -> "Rule":
        """3CosMul, unless a metric or raw lengths are asked for, which only 3CosAdd has."""
        rule = Rule(method or ("add" if metric or not normalise else "mul"), metric or "cosine", normalise)
        require_choice("--method", rule.method, Method)
        require_choice("--metric", rule.metric, Distance)
        if rule.method == "mul" and rule.metric != "cosine":
            raise UsageError(f"--method mul multiplies cosines; use --method add for --metric {rule.metric}.")
        return rule

    def scaled(self, vectors: Array) -> Array:
        return unit(vectors) if self.normalise or self.method == "mul" else vectors


def three_cos_mul(a: Array, b: Array, c: Array) -> Array:
    """Levy and Goldberg (2014), on cosines that have been moved into the range 0 to 1."""
    return np.asarray(b * c / (a + _EPSILON))


def _most_multiplied(cosines: Array, error: float) -> Array:
    a, b, c = ((cosines + np.array([[1 - error], [1 + error], [1 + error]], np.float32)) / 2).clip(min=0)
    return three_cos_mul(a, b, c)


class _Candidates:
    """Scores one block of candidates for any questions about some known words."""

    def __init__(self, rule: Rule, known: Array, candidates: Array) -> None:
        self._rule = rule
        self._known, self._candidates = known, candidates
        self._products = known @ candidates.T
        if rule.method == "mul":
            self._products += 1
            self._products /= 2

    @cached_property
    def _lengths(self) -> Array:
        return lengths(self._candidates)

    def scores(self, a: int, b: int, thirds: Array) -> Array:
        """A row for each third word; higher is better."""
        metric = self._rule.metric
        if self._rule.method == "mul":
            return three_cos_mul(self._products[a], self._products[b], self._products[thirds])
        targets = self._known[thirds] + (self._known[b] - self._known[a])
        if metric == "manhattan":
            return metrics.closeness(self._manhattan(targets))
        inner = self._products[thirds] + (self._products[b] - self._products[a])
        sizes = lengths(targets)[:, None]
        if metric == "cosine":
            return divide(divide(inner, self._lengths), sizes)
        squared = np.maximum(np.square(sizes) - 2 * inner + np.square(self._lengths), 0)
        if metric == "euclidean":
            return metrics.closeness(np.sqrt(squared))
        likeness = inner if self._rule.normalise else divide(divide(inner, self._lengths), sizes)
        return np.asarray(-(squared + self._manhattan(targets) + 1 - likeness) / 3)

    def _manhattan(self, targets: Array) -> Array:
        from lexspace.numeric import kernels

        distances = np.empty((len(targets), len(self._candidates)), np.float32)
        kernels.manhattan(targets, self._candidates, distances)
        return distances


def analogy(view: View, scope: Scope, words: tuple[str, str, str], n: int, rule: Rule) -> list[Answer]:
    scorer = view.vector_scorer(scope, "analogies", with_phrases(view, scope))
    operands = [operand(view, scope, scorer, word) for word in words]
    known = rule.scaled(np.stack([item.point for item in operands]).astype(np.float32))
    if rule.method == "mul":
        search = scorer.by_cosines(known, _most_multiplied)
    elif rule.metric == "cosine":
        search = scorer.near(known[1] - known[0] + known[2], "cosine")
    else:
        slots = np.arange(len(scorer.ids))
        parts = (
            _Candidates(rule, known, rule.scaled(scorer.vectors(slots[block]))) for block in scorer.in_blocks(slots)
        )
        search = scorer.among_live(np.concatenate([part.scores(0, 1, np.array([2]))[0] for part in parts]))
    return [
        Answer(word, score)
        for _, word, score in scorer.top(search, n, [word for item in operands for word in item.words])
    ]


def _batches(questions: Array, size: int) -> Iterator[Array]:
    """Questions that share their first two words."""
    order = np.lexsort((questions[:, 1], questions[:, 0]))
    for group in np.split(order, np.flatnonzero(np.diff(questions[order, :2], axis=0).any(axis=1)) + 1):
        yield from (group[block] for block in blocks(len(group), size))


def solve(scorer: VectorScorer, questions: Array, candidates: Array, rule: Rule) -> Array:
    """The best candidate's slot, or -1, for each row of three slots. The earliest candidate wins a tie."""
    from lexspace.numeric.workers import Workers

    slots, places = np.unique(questions, return_inverse=True)
    places = places.reshape(-1, 3)
    known = rule.scaled(scorer.vectors(slots))
    numbers: dict[str, int] = {}
    folded = np.array([numbers.setdefault(word.casefold(), len(numbers)) for word in scorer.words(slots)])
    barred = np.array([numbers.get(word.casefold(), -1) for word in scorer.words(candidates)])
    spans = scorer.in_blocks(candidates)
    batches = list(_batches(places, _CACHED_SCORES // (spans[0].stop - spans[0].start) + 1))

    def best_in(span: slice) -> tuple[Array, Array]:
        block = _Candidates(rule, known, rule.scaled(scorer.vectors(candidates[span])))
        columns = np.flatnonzero(barred[span] >= 0)
        is_word = barred[span][columns] == folded[:, None]
        scores, answers = np.empty(len(places), np.float32), np.empty(len(places), np.int64)
        for batch in batches:
            (a, b, _), thirds = places[batch[0]], places[batch, 2]
            table = block.scores(a, b, thirds)
            rows, inputs = np.nonzero(is_word[thirds] | is_word[a] | is_word[b])
            table[rows, columns[inputs]] = -np.inf
            answers[batch] = best = table.argmax(axis=1)
            scores[batch] = table[np.arange(len(batch)), best]
        return scores, candidates[span][answers]

    top, answers = np.full(len(places), -np.inf), np.full(len(places), -1)
    with Workers() as workers:
        workers.limit_blas()
        for scores, found in workers.map(best_in, spans):
            answers, top = np.where(scores > top, found, answers), np.maximum(scores, top)
    return answers
