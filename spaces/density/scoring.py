"""A `density` space: each word an operator FᵀF, compared by cosine once the fully mixed state I/m is taken away."""

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, blocks, divide
from lexspace.numeric.metrics import Metric
from lexspace.spaces.scorers import BagScorer, Search
from lexspace.store.rows import FactorRows

_BLOCK_NUMBERS = 250_000


def trace_product(a: Array, b: Array) -> Array:
    """Tr(ρ_a ρ_b), from their factors."""
    return np.asarray(np.square(a @ b.mT).sum(axis=(-2, -1)))


class OperatorScorer(BagScorer):
    rows: FactorRows

    def factors(self, slots: Array) -> Array:
        return self.rows.coded().take(slots)[..., : self.space.dimensions]

    def _scores(self, products: Array, purity_a: Array, purity_b: Array, metric: Metric | None) -> Array:
        self.require_operator_metric(metric)
        if metric == "inner":
            return products
        mixed = 1 / self.space.dimensions
        return divide(products - mixed, np.sqrt(((purity_a - mixed) * (purity_b - mixed)).clip(min=0))).clip(-1, 1)

    def _in_blocks(self, size: int) -> list[slice]:
        return blocks(size, _BLOCK_NUMBERS // self.rows.codes[0].size + 1)

    def similarities(self, first: Array, second: Array, metric: Metric | None) -> Array:
        purities = self.rows.measures[:, 1]
        products = [
            trace_product(self.factors(first[part]), self.factors(second[part])) for part in self._in_blocks(len(first))
        ]
        return self._scores(np.concatenate([np.zeros(0), *products]), purities[first], purities[second], metric)

    def point(self, slot: int) -> Array:
        return self.factors(np.array(slot))

    def compare(self, first: Array, second: Array, metric: Metric | None) -> Array:
        purities = trace_product(first, first), trace_product(second, second)
        return self._scores(trace_product(first, second), *purities, metric)

    def near(self, point: Array, metric: Metric | None = None) -> Search:
        codes, scales = self.rows.coded()
        against = np.zeros((codes.shape[2], len(point)), np.float32)
        against[: point.shape[1]] = point.T
        products = np.empty(len(codes), np.float32)
        for part in self._in_blocks(len(codes)):
            overlaps = codes[part].reshape(-1, len(against)).astype(np.float32) @ against
            products[part] = (
                np.square(overlaps).sum(axis=1).reshape(-1, scales.shape[1]) * np.square(scales[part])
            ).sum(axis=1)
        return self.among_live(self._scores(products, self.rows.measures[:, 1], trace_product(point, point), metric))

    def mixture(self, slots: Array, weights: Array) -> Array:
        """The weighted mean of some words' operators, as a full matrix."""
        total = np.zeros((self.space.dimensions,) * 2)
        for part in self._in_blocks(len(slots)):
            stacked = (self.factors(slots[part]) * np.sqrt(weights[part], dtype=np.float32)[:, None, None]).reshape(
                -1, len(total)
            )
            total += stacked.T @ stacked
        return divide(total, np.trace(total))

    def project(self, bags: SparseRows) -> Array:
        """The upper triangle of each mixture less I/m, with √2 off the diagonal so that lengths are kept."""
        size = self.space.dimensions
        rows, columns = np.triu_indices(size)
        packed = np.zeros((bags.height, len(rows)))
        for row in np.flatnonzero(np.diff(bags.offsets)):
            _, slots, weights = bags.part(slice(row, row + 1))
            packed[row] = (self.mixture(slots, weights) - np.eye(size) / size)[rows, columns]
        return np.asarray(packed * np.where(rows == columns, 1, np.sqrt(2)))

    def sketches(self, slots: Array) -> Array:
        codes, scales = self.rows.coded()
        return np.asarray(codes[slots, 0] * scales[slots, :1])
