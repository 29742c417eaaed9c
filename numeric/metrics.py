"""Measures of similarity. Each compares rows with rows, or with one vector, and is higher for closer ones."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from lexspace.numeric.arrays import Array, divide, lengths, unit

Metric = Literal["cosine", "euclidean", "manhattan", "pearson", "spearman", "jaccard", "tanimoto", "inner"]


def ranks(values: Array) -> Array:
    """Ranks along the last axis; ties share their mean rank."""
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, -1)
    places = np.arange(values.shape[-1], dtype=np.int32)
    opens = np.ones(values.shape, bool)
    opens[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    firsts = np.maximum.accumulate(np.where(opens, places, 0), axis=-1)
    lasts = np.minimum.accumulate(np.where(np.roll(opens, -1, -1), places, len(places))[..., ::-1], axis=-1)[..., ::-1]
    result = np.empty(values.shape)
    np.put_along_axis(result, order, (firsts + lasts) / 2, -1)
    return result


def inner(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def cosine(a: Array, b: Array) -> Array:
    return np.asarray(inner(unit(a), unit(b)).clip(-1, 1))


def closeness(distances: Array) -> Array:
    return np.asarray(1 / (1 + distances))


def pearson(a: Array, b: Array) -> Array:
    return cosine(a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True))


def spearman(a: Array, b: Array) -> Array:
    return pearson(ranks(a), ranks(b))


def jaccard(a: Array, b: Array) -> Array:
    """The dimensions in which both are non-zero, over those in which either is."""
    return divide(((a != 0) & (b != 0)).sum(axis=-1), ((a != 0) | (b != 0)).sum(axis=-1))


def tanimoto(a: Array, b: Array) -> Array:
    return divide(inner(a, b), inner(a, a) + inner(b, b) - inner(a, b))


MEASURES: dict[Metric, Callable[[Array, Array], Array]] = {
    "cosine": cosine,
    "euclidean": lambda a, b: closeness(lengths(a - b)),
    "manhattan": lambda a, b: closeness(np.abs(a - b).sum(axis=-1)),
    "pearson": pearson,
    "spearman": spearman,
    "jaccard": jaccard,
    "tanimoto": tanimoto,
    "inner": inner,
}


def correlation(measure: Callable[[Array, Array], Array], a: Array, b: Array) -> float | None:
    """None where it is undefined: fewer than two items, or no variation."""
    return float(measure(a.astype(float), b.astype(float))) if len(a) > 1 and np.ptp(a) and np.ptp(b) else None


def best(scores: Array, n: int) -> Array:
    """The places of the n highest finite scores and of any that tie with the last, in no order."""
    least = np.partition(scores, len(scores) - n)[len(scores) - n] if len(scores) > n else -np.inf
    return np.flatnonzero(scores >= least if least > -np.inf else scores > least)
