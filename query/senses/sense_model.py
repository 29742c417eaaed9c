"""Our own way to find senses: cluster finely, then merge the clusters whose contexts are alike on average."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from lexspace.numeric.arrays import Array, divide, unit

# Context words on each side.
REACH = 20
OFFSETS = np.arange(-REACH, REACH + 1)
LEAST_SHARE = 0.02

_SMOOTHING = 3e-4
_BASE_WEIGHT = 0.3
_DECAY = 0.75
_NEAR_WEIGHTS = {-2: 0.15, -1: 0.4, 1: 0.4, 2: 0.15}
_AXES = 60
_FINE_CLUSTERS, _FINE_SIZE = 20, 8
_MOST_SENSES = 8
# Clusters at least this alike are one sense; so are those this much more alike than the two most different.
_ALIKE, _MARGIN = 0.6, 0.2
# Someone who asks for k senses wants the main ones, not the most outlying.
_BALANCE = 0.15
_LEAST_EVIDENCE, _LEAST_GAP = 3.0, 2.0


class Clustering(Protocol):
    """`labels` gives each context that it was fitted on its cluster, or -1."""

    labels: Array

    def scores(self, windows: Array) -> Array:
        """For each context, a score for each cluster."""


def indicator(labels: Array, size: int) -> Array:
    return np.asarray((labels == np.arange(size)[:, None]).astype(np.float32))


def k_means(points: Any, k: int, restarts: int = 2) -> Array:
    """Labels by cosine, for unit rows that may be sparse."""
    random, best = np.random.default_rng(0), (-np.inf, np.zeros(points.shape[0], int))
    for _ in range(restarts):
        labels = np.full(points.shape[0], -1)
        labels[random.choice(len(labels), k, replace=False)] = np.arange(k)
        for _ in range(25):
            cosines = points @ unit(indicator(labels, k) @ points).T
            labels, before = cosines.argmax(axis=1), labels
            if (labels == before).all():
                break
        best = max(best, (cosines.max(axis=1).sum(), labels), key=lambda item: item[0])
    return np.asarray(np.unique(best[1], return_inverse=True)[1])


def without_small(labels: Array) -> Array:
    """Clusters numbered from 0, largest first; -1 for members of those under 2%."""
    sizes = np.bincount(labels)
    order = np.argsort(-sizes, kind="stable")
    return np.where(sizes[labels] >= min(LEAST_SHARE * len(labels), sizes.max()), np.argsort(order)[labels], -1)


def _principal_axes(centred: Array) -> Array:
    axes = np.random.default_rng(0).standard_normal((centred.shape[1], min(_AXES, *centred.shape)), np.float32)
    for _ in range(3):
        axes = centred.T @ np.linalg.qr(centred @ axes)[0]
    return np.asarray(np.linalg.qr(axes)[0])


def _are_divided(odd: Array, even: Array) -> bool:
    """Whether more than chance sets the contexts apart.

    Either alternate words of a context tell of each other or, where contexts are too few to show that,
    one direction holds far more of their spread than the next.
    """
    products = (unit(odd - odd.mean(axis=0)) * unit(even - even.mean(axis=0))).sum(axis=1)
    if products.sum() > _LEAST_EVIDENCE * np.sqrt(np.square(products).sum()):
        return True
    directions = unit(odd + even)
    spreads = np.append(np.linalg.svd(directions - directions.mean(axis=0), compute_uv=False) ** 2, 0)
    return bool(spreads[0] > _LEAST_GAP * spreads[1])


def _merges(directions: Array, labels: Array, balance: float) -> list[tuple[float, Array]]:
    """From the fine clusters down to one: at each stage the likeness of the closest two, and the labels.

    Likeness is the cosine of two means, with the length that sampling noise adds to each taken out.
    A `balance` above 0 merges small clusters sooner.
    """
    members, groups = indicator(labels, labels.max() + 1), np.arange(labels.max() + 1)
    sums, sizes = members @ directions, members.sum(axis=1)
    squares = members @ np.square(directions).sum(axis=1)
    stages = []
    while groups.max():
        joined = indicator(groups, groups.max() + 1)
        gram, size = (joined @ sums) @ (joined @ sums).T, joined @ sizes
        true = np.sqrt(divide((np.diag(gram) - joined @ squares) * size, size - 1).clip(min=0))
        # A cluster whose mean is all noise is merged first, into the nearest.
        likeness = np.where(
            np.outer(true, true) > 0,
            divide(gram, np.outer(true, true)),
            2 + unit(joined @ sums) @ unit(joined @ sums).T,
        )
        np.fill_diagonal(likeness, -np.inf)
        costs = (1 - likeness) * (np.outer(size, size) / np.add.outer(size, size)) ** balance
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        stages.append((float(likeness[first, second]), groups[labels]))
        groups = np.unique(np.where(groups == second, first, groups), return_inverse=True)[1]
    return [*stages, (-np.inf, groups[labels])]


def _chosen(stages: list[tuple[float, Array]], k: int | None) -> Array:
    counted = [(likeness, labels, without_small(labels).max() + 1) for likeness, labels in stages]
    if k is not None:
        return min(counted[::-1], key=lambda stage: abs(stage[2] - k))[1]
    lowest = min((likeness for likeness, _, senses in counted if senses > 1), default=1)
    return next(
        labels
        for likeness, labels, senses in counted
        if likeness < min(_ALIKE, lowest + _MARGIN) and senses <= _MOST_SENSES
    )


class VectorClustering:
    """A context is the weighted mean of its words' vectors, followed by the vectors of the four nearest."""

    def __init__(self, windows: Array, vectors: Callable[[Array], Array], counts: Array, k: int | None) -> None:
        """`vectors` gives unit vectors by word id, and zeros for a word that has none."""
        self._vectors, self._counts, self._total = vectors, counts, max(1, counts.sum())
        self._seen, uses = np.unique(windows, return_counts=True)
        expected = self._shares(self._seen) * np.count_nonzero(windows)
        self._attraction = np.log((uses + 0.5) / (expected + 1.5)).clip(min=0)
        odd, even, near = self._parts(windows)
        self._mean = unit(odd + even).mean(axis=0)
        features = self._features(odd + even, near)
        self._centre = features.mean(axis=0)
        self._axes = _principal_axes(features - self._centre)
        points = unit((features - self._centre) @ self._axes)
        fine = min(_FINE_CLUSTERS, len(points) // _FINE_SIZE) if k or _are_divided(odd, even) else 1
        clusters = k_means(points, min(max(fine, k or 1), len(points)))
        self.labels = without_small(_chosen(_merges(unit(odd + even), clusters, _BALANCE if k else 0), k))
        for _ in range(2):
            self._learn(points)
            self.labels = without_small(self._scores(points).argmax(axis=1))
        self._learn(points)
        self.labels = self._scores(points).argmax(axis=1)

    def _shares(self, ids: Array) -> Array:
        return np.asarray(self._counts.take(ids, mode="clip") / self._total)

    def _parts(self, windows: Array) -> tuple[Array, Array, list[Array]]:
        ids, places = np.unique(windows, return_inverse=True)
        places, vectors, shares = places.reshape(windows.shape), self._vectors(ids), self._shares(ids)
        known = np.searchsorted(self._seen, ids).clip(max=len(self._seen) - 1)
        attraction = np.where(self._seen[known] == ids, self._attraction[known], 0)
        weights = (_SMOOTHING / (_SMOOTHING + shares) * (attraction + _BASE_WEIGHT))[places] * np.abs(OFFSETS).clip(
            min=1
        ) ** -_DECAY
        weights = (weights * (windows != windows[:, [REACH]])).astype(np.float32)
        halves = np.zeros((2, len(windows), vectors.shape[1]), np.float32)
        for column in range(len(OFFSETS)):
            halves[column % 2] += weights[:, [column]] * vectors[places[:, column]]
        damping = (1e-3 / (1e-3 + shares)).astype(np.float32)[:, None]
        near = [
            np.float32(weight) * damping[places[:, REACH + at]] * vectors[places[:, REACH + at]]
            for at, weight in _NEAR_WEIGHTS.items()
        ]
        return halves[0], halves[1], near

    def _features(self, sums: Array, near: list[Array]) -> Array:
        return np.hstack([unit(unit(sums) - self._mean), *near])

    def _learn(self, points: Array) -> None:
        """A linear discriminant: unlike nearest means, it allows for senses of very different sizes."""
        members = indicator(self.labels, self.labels.max() + 1)
        means = members @ points / members.sum(axis=1, keepdims=True)
        residuals = (points - means[self.labels])[self.labels >= 0]
        ridge = (1e-3 + 1 / len(residuals)) * np.eye(points.shape[1])
        self._weights = np.linalg.solve(residuals.T @ residuals / len(residuals) + ridge, means.T)
        self._biases = np.log(members.mean(axis=1)) - (means * self._weights.T).sum(axis=1) / 2

    def _scores(self, points: Array) -> Array:
        logits = points @ self._weights + self._biases
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def scores(self, windows: Array) -> Array:
        """Probabilities."""
        odd, even, near = self._parts(windows)
        return self._scores(unit((self._features(odd + even, near) - self._centre) @ self._axes))
