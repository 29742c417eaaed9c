"""Neighbours and similarity of words."""

import logging
import re
from typing import NamedTuple

import numpy as np

from lexspace.errors import InputError, require_choice
from lexspace.numeric.arrays import Array, unit
from lexspace.numeric.metrics import Metric
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import GuessedNeighbour, GuessedSimilarity, MapPoint, Neighbour, Similarity
from lexspace.spaces.scorers import BagScorer, Scorer, VectorScorer

log = logging.getLogger("lexspace")

_SENSE = re.compile(r"(.+)#(\d{1,4})", re.DOTALL)


def split_sense(typed: str) -> tuple[str, int | None]:
    """`bank#2` is the word bank and its sense 2."""
    match = _SENSE.fullmatch(typed)
    return (match[1], int(match[2])) if match else (typed, None)


class Operand(NamedTuple):
    """What a typed word stands for, and the plain word, which must not be an answer."""

    vector: Array
    word: str
    guessed: bool = False


def operand(view: View, scope: Scope, scorer: VectorScorer, typed: str, *, guess: bool = False) -> Operand:
    """A word's vector, a sense's (`bank#2`), or on request a guess from spelling."""
    if (slot := scorer.find(typed)) < 0:
        word, sense = split_sense(typed)
        if sense is not None:
            from lexspace.query.senses.sense_vectors import sense_vector

            return Operand(sense_vector(view, scope, word, sense), word)
        if guess:
            vector = scorer.guess(typed)
            log.warning("%r has no vector of its own; this answer rests on a guess from its spelling.", typed)
            return Operand(vector, typed, True)
        scorer.require(typed)
    return Operand(scorer.vectors(np.array([slot]))[0], typed)


def _plain_slot(scorer: Scorer, word: str, guess: bool) -> int:
    """For the kinds that have neither senses nor guesses."""
    if scorer.find(word) < 0 and (guess or split_sense(word)[1] is not None):
        raise scorer.refusal("--guess" if guess else "questions about senses")
    return scorer.require(word)


def neighbours(view: View, scope: Scope, word: str, n: int, metric: Metric | None, guess: bool) -> list[Neighbour]:
    scorer = view.scorer(scope)
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(scorer, VectorScorer):
        return scorer.neighbours(scorer.around(_plain_slot(scorer, word, guess), metric), n, [word])
    scorer.require_words()
    query = operand(view, scope, scorer, word, guess=guess)
    if not query.vector.any():
        advice = " No word that the space knows stands near it; ingest more text." if scorer.counted else ""
        raise InputError(f"The vector of {word!r} is all zeros, so it has no neighbours.{advice}")
    rows = scorer.neighbours(scorer.near(query.vector, metric), n, [query.word])
    return [GuessedNeighbour(**vars(row)) for row in rows] if query.guessed else rows


def similarity(view: View, scope: Scope, a: str, b: str, metric: Metric | None, guess: bool) -> Similarity:
    scorer = view.scorer(scope)
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(scorer, VectorScorer):
        score = scorer.similarities(
            np.array([_plain_slot(scorer, a, guess)]), np.array([_plain_slot(scorer, b, guess)]), metric
        )
        return Similarity(float(np.nan_to_num(score[0])))
    first, second = (operand(view, scope, scorer, word, guess=guess) for word in (a, b))
    row = GuessedSimilarity if first.guessed or second.guessed else Similarity
    return row(float(scorer.compare(first.vector, second.vector, metric)))


def neighbour_map(view: View, scope: Scope, word: str, n: int) -> list[MapPoint]:
    """The word and its neighbours, placed by the two principal components of their directions."""
    scorer = view.scorer(scope)
    if not isinstance(scorer, BagScorer):
        raise scorer.refusal("`query map`")
    rows = neighbours(view, scope, word, n, None, False)
    slot = scorer.find(word)
    own = (
        operand(view, scope, scorer, word).vector
        if isinstance(scorer, VectorScorer)
        else scorer.sketches(np.array([slot]))[0]
    )
    points = unit(np.vstack([own, scorer.sketches(np.array([scorer.find(row.word) for row in rows], int))]))
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    places = np.pad(left * values, ((0, 0), (0, 2)))[:, :2]
    places *= np.where(places[np.abs(places).argmax(axis=0), [0, 1]] < 0, -1, 1)
    centre = Neighbour(word, 1.0, scorer.counts(np.array([slot]))[0] if slot >= 0 else None)
    return [MapPoint(**vars(row), x=x, y=y) for row, (x, y) in zip([centre, *rows], places.tolist(), strict=True)]
