"""Sparse ternary index vectors and their permutations, derived from the word and a seed alone."""

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, mix, offsets_of


def _draw(keys: Array, number: int) -> Array:
    return mix(keys + mix(np.array([number])))


def seeded(hashes: Array, seed: int) -> Array:
    return mix(hashes ^ mix(np.array([seed], np.int64)))


def index_vectors(keys: Array, dimensions: int, nonzeros: int, variance: int = 0) -> SparseRows:
    """For each key, `nonzeros` ± `variance` distinct dimensions, each +1 or -1 by its own coin toss."""
    sizes = nonzeros - variance + (_draw(keys, 0) % np.uint64(2 * variance + 1)).astype(np.int64)
    chosen = np.empty((len(keys), nonzeros + variance), np.int32)
    signs = np.empty(chosen.shape, np.int8)
    # Floyd's sampling: draw below a rising limit, and on a repeat take the limit's own last value.
    for step in range(chosen.shape[1]):
        limit = dimensions - sizes + step + 1
        draw = _draw(keys, step + 1)
        place = ((draw >> np.uint64(1)) % limit.astype(np.uint64)).astype(np.int32)
        chosen[:, step] = np.where((chosen[:, :step] == place[:, None]).any(axis=1), limit - 1, place)
        signs[:, step] = np.where(draw & np.uint64(1), 1, -1)
    used = np.arange(chosen.shape[1]) < sizes[:, None]
    return SparseRows(offsets_of(sizes), chosen[used], signs[used])


def permutations(dimensions: int, window: int, order: str, seed: int) -> Array:
    """Where a dimension goes for a neighbour on each side (left, right) at each distance.

    Under `position`, offset k applies the k-th power of one permutation (Sahlgren, Holst and Kanerva 2008);
    under `direction`, the permutation on the right and its inverse on the left.
    """
    table = np.empty((2, window, dimensions), np.int32)
    table[:] = np.arange(dimensions)
    if order != "none":
        forward = np.argsort(seeded(mix(np.arange(dimensions)), seed), kind="stable")
        for side, step in enumerate((np.argsort(forward), forward)):
            table[side] = step
            for distance in range(1, window if order == "position" else 0):
                table[side, distance] = step[table[side, distance - 1]]
    return table
