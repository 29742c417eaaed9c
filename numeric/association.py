"""Measures of association, from a two-by-two table given by one cell and its margins."""

import numpy as np

from lexspace.numeric.arrays import Array, divide

Counts = Array | float

SIF_SMOOTHING = 5e-5
# Taking all of the mean out of a text's vector would leave nothing of one that is most of its corpus.
MEAN_TAKEN = 0.6


def smooth_inverse_frequency(probabilities: Array) -> Array:
    """Arora, Liang and Ma (2017)."""
    return np.asarray(SIF_SMOOTHING / (SIF_SMOOTHING + probabilities))


def log_dice(both: Array, first: Counts, second: Counts) -> Array:
    """Rychlý (2008)."""
    return np.asarray(14 + np.log2(2 * both / (first + second)))


def pmi(both: Array, first: Counts, second: Counts, total: float) -> Array:
    """In bits."""
    return np.asarray(np.log2(both * float(total) / (np.asarray(first, float) * second)))


def log_likelihood(both: Array, first: Counts, second: Counts, total: float) -> Array:
    """Dunning's G², made negative where the two meet less often than chance would have it."""
    a, row, column = np.broadcast_arrays(*(np.asarray(item, float) for item in (both, first, second)))
    other_row, other_column = total - row, total - column
    observed = np.stack([a, row - a, column - a, other_row - column + a]).clip(min=0)
    expected = np.stack([row * column, row * other_column, other_row * column, other_row * other_column]) / total
    ratios = divide(observed, expected)
    statistic = 2 * (observed * np.log(np.where(ratios > 0, ratios, 1))).sum(axis=0)
    return np.asarray(np.sign(a * total - row * column) * statistic.clip(min=0))
