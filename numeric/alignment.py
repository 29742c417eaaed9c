"""Turning a new fit's axes to where the last one's were, which changes no similarity."""

import numpy as np

from lexspace.numeric.arrays import Array

# The commonest words make up most of any text, and their vectors are the surest.
ANCHORS = 15_000
# A word with this share of the text has half of a common word's say.
_HALF_SURE = 5e-5


def procrustes(new: Array, old: Array, shares: Array) -> Array:
    """The orthogonal matrix R that brings the rows of `new @ R` closest to those of `old` (Schönemann 1966).

    `shares` is the part of the text that each row's word makes up.
    """
    left, _, right = np.linalg.svd((new.T * (shares / (shares + _HALF_SURE))) @ old)
    return np.asarray(left @ right, np.float32)


def turned(vectors: Array, rotation: Array | None) -> Array:
    """Turn rows in place. Columns beyond the rotation's are padding."""
    if rotation is not None:
        vectors[:, : len(rotation)] = vectors[:, : len(rotation)] @ rotation
    return vectors
