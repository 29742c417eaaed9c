"""Turning a new fit's axes to where the last one's were, which changes no similarity."""

import numpy as np

from lexspace.numeric.arrays import Array, unit
from lexspace.numeric.association import MEAN_TAKEN, smooth_inverse_frequency

# The commonest words make up most of any text, and their vectors are the surest.
ANCHORS = 15_000
# A word with this share of the text has half of a common word's say.
_HALF_SURE = 5e-5
# What the excerpts count for, beside the words.
_TEXTS_SAY = 0.5


def procrustes(new: Array, old: Array, shares: Array, excerpts: Array) -> Array:
    """The orthogonal matrix R that brings the rows of `new @ R` closest to those of `old` (Schönemann 1966).

    A word that had no vector has zeros in `old`. `shares` is the part of the text that each row's word makes up.
    Each row of `excerpts` is a piece of that text, as rows or -1.
    """
    from scipy.sparse import csr_array

    sureness = shares / (shares + _HALF_SURE) * old.any(axis=1)
    rows, places = np.nonzero(excerpts >= 0)
    words = excerpts[rows, places]
    bags = csr_array((smooth_inverse_frequency(shares[words]), (rows, words)), (len(excerpts), len(new)))
    texts = [unit(sums - MEAN_TAKEN * sums.mean(axis=0)) for sums in (bags @ new, bags @ old)]
    of_texts = texts[0].T @ texts[1] * (_TEXTS_SAY * sureness.sum() / len(excerpts))
    left, _, right = np.linalg.svd((new.T * sureness) @ old + of_texts)
    return np.asarray(left @ right, np.float32)


def turned(vectors: Array, rotation: Array | None) -> Array:
    """Turn rows in place. Columns beyond the rotation's are padding."""
    if rotation is not None:
        vectors[:, : len(rotation)] = vectors[:, : len(rotation)] @ rotation
    return vectors
