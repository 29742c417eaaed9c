"""Products and a truncated SVD, in blocks of fixed size so that any number of threads gives the same bits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexspace.numeric import kernels
from lexspace.numeric.arrays import Array, Codes, SparseRows, blocks, read_only, split_by_weight
from lexspace.numeric.workers import Kept, Workers

_DENSE_ROWS = 4096
_TASK_ENTRIES, _TASK_ROWS = 500_000, 2_000
# Directions this much weaker than the strongest are rounding noise.
_RANK_TOLERANCE = 1e-6
_TRUSTED_ENERGY = 0.9


def add_product(matrix: SparseRows, dense: Codes, out: Array) -> None:
    offsets, columns, values = (np.require(part, requirements="W") for part in matrix)
    kernels.add_product((offsets, columns, values), *frozen(dense), offsets[:-1].copy(), out)


def frozen(dense: Codes) -> Codes:
    return Codes(read_only(dense.codes), read_only(dense.scales))


def product(matrix: SparseRows, dense: Codes) -> Array:
    """`matrix @ dense`, with the padding that `dense` has."""
    out = np.zeros((matrix.height, dense.codes.shape[1]), np.float32)
    add_product(matrix, dense, out)
    return out


def transposed(matrix: SparseRows, width: int) -> SparseRows:
    return SparseRows.from_scipy(matrix.to_scipy(width).tocsc())


class Band(NamedTuple):
    """Consecutive rows of a matrix too large to hold at once, and their transpose."""

    rows: slice
    matrix: Kept[SparseRows]
    transpose: Kept[SparseRows] | None


def _axes(matrix: Array, workers: Workers) -> tuple[Array, Array]:
    """Singular values, largest first, and right singular vectors."""
    gram = np.zeros((matrix.shape[1],) * 2)
    for part in workers.map(lambda rows: matrix[rows].T @ matrix[rows], blocks(len(matrix), _DENSE_ROWS)):
        gram += part
    squares, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > _RANK_TOLERANCE * squares[-1])[::-1]
    return np.sqrt(squares[kept]), axes[:, kept]


def _encoded(matrix: Array, transform: Array | None, width: int, workers: Workers) -> Codes:
    codes = Codes.empty(len(matrix), width)
    factor = None if transform is None else transform.astype(np.float32)
    workers.run(
        lambda rows: codes.put(rows, matrix[rows] if factor is None else matrix[rows] @ factor),
        blocks(len(matrix), _DENSE_ROWS // 4),
    )
    return codes


def _add_in_parts(matrix: SparseRows, dense: Codes, out: Array, workers: Workers) -> None:
    """Parts small enough for their rows of `out` to stay in the processor's cache."""
    parts = split_by_weight(np.diff(matrix.offsets) + _TASK_ENTRIES // _TASK_ROWS, _TASK_ENTRIES)
    workers.run(lambda rows: add_product(matrix.part(rows), dense, out[rows]), parts)


def _times(bands: Sequence[Band], dense: Codes, out: Array, workers: Workers) -> None:
    out.fill(0)
    for band in bands:
        _add_in_parts(band.matrix.get(), dense, out[band.rows], workers)


def _transpose_times(bands: Sequence[Band], dense: Codes, out: Array, workers: Workers) -> None:
    out.fill(0)
    for band in bands:
        assert band.transpose
        _add_in_parts(band.transpose.get(), Codes(dense.codes[band.rows], dense.scales[band.rows]), out, workers)


def _weakest_trusted(values: Array) -> float:
    """In a small corpus the last directions are all but empty. Boosted in full, they would swamp any new row."""
    energy = np.cumsum(values**2)
    return float(values[np.searchsorted(energy, _TRUSTED_ENERGY * energy[-1])])


def svd_basis(bands: Sequence[Band], start: Codes, rank: int, passes: int, power: float, workers: Workers) -> Codes:
    """B such that `matrix @ B` is U Σ^power of the truncated SVD, by power iteration from `start`."""
    width = start.codes.shape[1]
    left = np.empty((bands[-1].rows.stop, width), np.float32)
    right = np.empty(start.codes.shape, np.float32)
    for done in range(passes):
        workers.report("Fitting", done, passes)
        _times(bands, _encoded(right, None, width, workers) if done else start, left, workers)
        values, axes = _axes(left, workers)
        if not len(values):
            return Codes.empty(len(right), rank)
        _transpose_times(bands, _encoded(left, axes / values, width, workers), right, workers)
    values, axes = _axes(right, workers)
    values, axes = values[:rank], axes[:, :rank]
    return _encoded(right, axes / values * np.maximum(values, _weakest_trusted(values)) ** (power - 1), rank, workers)
