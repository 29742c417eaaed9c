"""Neighbours and similarity of words, patterns and senses."""

import logging
from typing import NamedTuple

import numpy as np

from lexspace.errors import InputError, UnknownWordError, counted, require_choice
from lexspace.numeric.arrays import Array, unit
from lexspace.numeric.metrics import Metric
from lexspace.query.occurrences.finding import split_sense
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import OPERATORS, Scope
from lexspace.query.view import View
from lexspace.query.words.phrases import with_phrases
from lexspace.results import GuessedNeighbour, GuessedSimilarity, MapPoint, Neighbour, Similarity
from lexspace.spaces.scorers import BagScorer, Scorer, VectorScorer

log = logging.getLogger("lexspace")


class Operand(NamedTuple):
    """What a typed word stands for: a slot of some scorer, or a guess. Its `words` must not be answers."""

    point: Array
    words: list[str]
    occurrences: int | None
    holder: tuple[BagScorer, int] | None


def _as_word(view: View, scorer: Scorer, typed: str) -> str | Pattern:
    """The word that the space is to be asked for, unless it is a pattern of more."""
    if scorer.find(typed) >= 0 or not scorer.counted:
        return typed
    pattern = Pattern(view, typed)
    return pattern if pattern.word is None else pattern.word


def _of_pattern(view: View, scope: Scope, scorer: BagScorer, pattern: Pattern) -> Operand:
    from lexspace.query.occurrences import vectors

    hits, least = pattern.some_hits(scope), scorer.space.min_count
    if len(hits) < least:
        raise UnknownWordError(
            f"{pattern.name!r} is too rare: it occurs {counted(len(hits), 'time')} in {scorer.place}, "
            f"and a vector needs {least}."
        )
    reach = vectors.reach_of(view, scorer.space)
    holder = vectors.standing_in(view, scorer, [hits.thinned(vectors.ENOUGH_CONTEXTS).windows(reach, reach)])
    return Operand(holder.point(0), [pattern.name, *hits.words()], len(hits), (holder, 0))


def operand(view: View, scope: Scope, scorer: BagScorer, typed: str, *, guess: bool = False) -> Operand:
    """A word's own vector, a sense's (`bank#2`), a pattern's, or on request a guess from spelling."""
    plain, sense = (typed, None) if scorer.find(typed) >= 0 else split_sense(view, typed)
    if sense is not None:
        from lexspace.query.senses.sense_vectors import of_sense

        holder, words, count = of_sense(view, scope, plain, sense)
        return Operand(holder.point(0), words, count, (holder, 0))
    if isinstance(word := _as_word(view, scorer, typed), Pattern):
        if not guess or len(word.hits(scope)) >= scorer.space.min_count:
            return _of_pattern(view, scope, scorer, word)
        word = typed
    if guess and scorer.find(word) < 0:
        if not isinstance(scorer, VectorScorer):
            raise scorer.refusal("--guess")
        vector = scorer.guess(word)
        log.warning("%r has no vector of its own; this answer rests on a guess from its spelling.", typed)
        return Operand(vector, [word], None, None)
    slot = scorer.require(word)
    return Operand(scorer.point(slot), [word, *word.split()], None, (scorer, slot))


def operators(view: View, scope: Scope, word: str) -> Scorer:
    """The scorer for a question about one word's operator."""
    scorer = view.scorer(scope, OPERATORS)
    if scorer.counted and scorer.find(word) < 0 and Pattern(view, word).word is None:
        raise InputError(f"`query density` and --context take one word, and {word!r} is a pattern.")
    return scorer


def _plain_slot(view: View, scorer: Scorer, word: str, guess: bool) -> int:
    """For the kinds that have only words."""
    if scorer.find(word) < 0:
        if guess or split_sense(view, word)[1] is not None:
            raise scorer.refusal("--guess" if guess else "questions about senses")
        if scorer.counted and Pattern(view, word).word is None:
            raise scorer.refusal("questions about patterns")
    return scorer.require(word)


def _around(scorer: BagScorer, query: Operand, word: str, n: int, metric: Metric | None) -> list[Neighbour]:
    if not query.point.any():
        advice = " No word that the space knows stands near it; ingest more text." if scorer.counted else ""
        raise InputError(f"The vector of {word!r} is all zeros, so it has no neighbours.{advice}")
    rows = scorer.neighbours(scorer.near(query.point, metric), n, query.words)
    return rows if query.holder else [GuessedNeighbour(**vars(row)) for row in rows]


def neighbours(view: View, scope: Scope, word: str, n: int, metric: Metric | None, guess: bool) -> list[Neighbour]:
    scorer = with_phrases(view, scope)
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(scorer, BagScorer):
        return scorer.neighbours(scorer.around(_plain_slot(view, scorer, word, guess), metric), n, [word])
    scorer.require_words()
    return _around(scorer, operand(view, scope, scorer, word, guess=guess), word, n, metric)


def similarity(view: View, scope: Scope, a: str, b: str, metric: Metric | None, guess: bool) -> Similarity:
    scorer = with_phrases(view, scope)
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(scorer, BagScorer):
        slots = (np.array([_plain_slot(view, scorer, word, guess)]) for word in (a, b))
        return Similarity(float(np.nan_to_num(scorer.similarities(next(slots), next(slots), metric)[0])))
    first, second = (operand(view, scope, scorer, word, guess=guess) for word in (a, b))
    row = Similarity if first.holder and second.holder else GuessedSimilarity
    return row(float(scorer.compare(first.point, second.point, metric)))


def neighbour_map(view: View, scope: Scope, word: str, n: int) -> list[MapPoint]:
    """The word and its neighbours, placed by the two principal components of their directions."""
    scorer = with_phrases(view, scope)
    if not isinstance(scorer, BagScorer):
        raise scorer.refusal("`query map`")
    scorer.require_words()
    query = operand(view, scope, scorer, word)
    assert query.holder
    rows, (holder, slot) = _around(scorer, query, word, n, None), query.holder
    others = scorer.sketches(np.array([scorer.find(row.word) for row in rows], int))
    points = unit(np.vstack([holder.sketches(np.array([slot])), others]))
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    places = np.pad(left * values, ((0, 0), (0, 2)))[:, :2]
    places *= np.where(places[np.abs(places).argmax(axis=0), [0, 1]] < 0, -1, 1)
    centre = Neighbour(word, 1.0, query.occurrences or scorer.counts(np.array([slot]))[0])
    return [MapPoint(**vars(row), x=x, y=y) for row, (x, y) in zip([centre, *rows], places.tolist(), strict=True)]
