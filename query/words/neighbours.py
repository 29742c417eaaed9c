"""Neighbours and similarity of words."""

import logging
import re
from typing import NamedTuple

import numpy as np

from lexspace.errors import InputError, UnknownWordError, require_choice
from lexspace.numeric.arrays import Array, unit
from lexspace.numeric.metrics import Metric
from lexspace.query.results import GuessedNeighbour, GuessedSimilarity, MapPoint, Neighbour, Similarity
from lexspace.query.view import View
from lexspace.spaces.scorers import Projecting, Search, VectorSpace, WordSpace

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


def operand(view: View, space: VectorSpace, typed: str, *, guess: bool = False) -> Operand:
    """A word's vector, a sense's (`bank#2`), or on request a guess from spelling."""
    if (slot := space.find(typed)) < 0:
        word, sense = split_sense(typed)
        if sense is not None:
            from lexspace.query.senses.sense_vectors import sense_vector

            return Operand(sense_vector(view, space, word, sense), word)
        if guess:
            return Operand(_guessed(view, space, typed), typed, True)
        space.require(typed)
    return Operand(space.vectors(np.array([slot]))[0], typed)


def _guessed(view: View, space: VectorSpace, word: str) -> Array:
    from lexspace.spaces.semantic import kind as semantic
    from lexspace.text import tokeniser

    if space.space.kind != "semantic":
        raise space.refusal("--guess")
    vector = semantic.guess(space.held, space.lexicon, tokeniser.normalise(word, space.rule))
    if not vector.any():
        raise UnknownWordError(f"{word!r} has no vector, and shares too little spelling with any word to guess one.")
    log.warning("%r has no vector of its own; this answer rests on a guess from its spelling.", word)
    return vector


def _plain_slot(space: WordSpace, word: str, guess: bool) -> int:
    """For the kinds that have neither senses nor guesses."""
    if space.find(word) < 0 and (guess or split_sense(word)[1] is not None):
        raise space.refusal("--guess" if guess else "questions about senses")
    return space.require(word)


def listed(space: WordSpace, search: Search, n: int, inputs: list[str]) -> list[Neighbour]:
    found = space.top(search, n, inputs)
    counts = space.counts(np.array([slot for slot, _, _ in found], int))
    return [Neighbour(word, score, count) for (_, word, score), count in zip(found, counts, strict=True)]


def neighbours(view: View, space: WordSpace, word: str, n: int, metric: Metric | None, guess: bool) -> list[Neighbour]:
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(space, VectorSpace):
        return listed(space, space.around(_plain_slot(space, word, guess), metric), n, [word])
    space.require_words()
    query = operand(view, space, word, guess=guess)
    if not query.vector.any():
        advice = " No word that the space knows stands near it; ingest more text." if space.counted else ""
        raise InputError(f"The vector of {word!r} is all zeros, so it has no neighbours.{advice}")
    rows = listed(space, space.near(query.vector, metric), n, [query.word])
    return [GuessedNeighbour(**vars(row)) for row in rows] if query.guessed else rows


def similarity(view: View, space: WordSpace, a: str, b: str, metric: Metric | None, guess: bool) -> Similarity:
    require_choice("--metric", metric or "cosine", Metric)
    if not isinstance(space, VectorSpace):
        score = space.similarities(
            np.array([_plain_slot(space, a, guess)]), np.array([_plain_slot(space, b, guess)]), metric
        )
        return Similarity(float(np.nan_to_num(score[0])))
    first, second = (operand(view, space, word, guess=guess) for word in (a, b))
    row = GuessedSimilarity if first.guessed or second.guessed else Similarity
    return row(float(space.compare(first.vector, second.vector, metric)))


def neighbour_map(view: View, space: WordSpace, word: str, n: int) -> list[MapPoint]:
    """The word and its neighbours, placed by the two principal components of their directions."""
    if not isinstance(space, Projecting):
        raise space.refusal("`query map`")
    rows = neighbours(view, space, word, n, None, False)
    slot = space.find(word)
    own = operand(view, space, word).vector if isinstance(space, VectorSpace) else space.sketches(np.array([slot]))[0]
    points = unit(np.vstack([own, space.sketches(np.array([space.find(row.word) for row in rows], int))]))
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    places = np.pad(left * values, ((0, 0), (0, 2)))[:, :2]
    places *= np.where(places[np.abs(places).argmax(axis=0), [0, 1]] < 0, -1, 1)
    centre = Neighbour(word, 1.0, space.counts(np.array([slot]))[0] if slot >= 0 else None)
    return [MapPoint(**vars(row), x=x, y=y) for row, (x, y) in zip([centre, *rows], places.tolist(), strict=True)]
