"""The six set-ups of Purandare and Pedersen (2004): features by a log-likelihood test, then clustering."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import svds
from scipy.spatial.distance import squareform

from lexspace.numeric.arrays import Array, divide, unit
from lexspace.numeric.association import log_likelihood
from lexspace.query.senses.sense_model import REACH, indicator, k_means, without_small

# For each set-up: the order of its contexts, whether its features are bigrams, and whether it bisects.
_SET_UPS = {
    "pb1": (1, False, False),
    "pb2": (1, False, True),
    "pb3": (1, True, False),
    "sc1": (2, False, True),
    "sc2": (2, False, False),
    "sc3": (2, True, True),
}
_CLUSTERS = 7
_SPAN = 5
_CRITICAL, _LEAST_USES = 3.841, 2
_SVD_RANK = 100
# In place of the paper's stoplist: words that make up over this share of a text large enough to tell.
_FUNCTION_SHARE, _LARGE_TEXT = 1e-3, 200_000


def _significant(uses: Array, first: Array | float, second: Array, total: float) -> Array:
    """G² where a feature passes the test, and 0 where it does not."""
    statistic = log_likelihood(uses, first, second, max(total, 1))
    return np.where((uses >= _LEAST_USES) & (statistic > _CRITICAL), statistic, 0)


def _pairs(windows: Array) -> Array:
    """Each context's ordered pairs within the span, as `first << 32 | second`, and 0 where a word is missing."""
    first = np.hstack([windows[:, :-gap] for gap in range(1, _SPAN)]).astype(np.int64)
    second = np.hstack([windows[:, gap:] for gap in range(1, _SPAN)])
    return np.where((first > 0) & (second > 0), first << 32 | second, 0)


def _scored_pairs(pairs: Array) -> tuple[Array, Array]:
    keys, uses = np.unique(pairs[pairs > 0], return_counts=True)
    first, second = (np.bincount(ids, uses)[ids] for ids in (keys >> 32, keys & 0xFFFFFFFF))
    scores = _significant(uses, first, second, uses.sum())
    return keys[scores > 0], scores[scores > 0]


def _counted(items: Array, features: Array) -> Any:
    """How often each row of `items` holds each of the sorted features."""
    rows, columns = np.nonzero(np.isin(items, features))
    shape = (len(items), len(features) + 1)
    return csr_array((np.ones(len(rows), np.float32), (rows, np.searchsorted(features, items[rows, columns]))), shape)


def _average_link(points: Any, k: int) -> Array:
    cosines = points @ points.T
    distances = squareform(1 - (cosines if isinstance(cosines, np.ndarray) else cosines.toarray()), checks=False)
    return np.asarray(fcluster(linkage(distances.clip(min=0), "average"), k, "maxclust") - 1)


def _repeated_bisection(points: Any, k: int) -> Array:
    labels = np.zeros(points.shape[0], int)
    for new in range(1, k):
        largest = np.flatnonzero(labels == np.bincount(labels).argmax())
        if len(largest) > 1:
            labels[largest[k_means(points[largest], 2, restarts=5) == 1]] = new
    return labels


class PaperClustering:
    """Contexts with no feature, and members of clusters under 2%, are left unclustered."""

    def __init__(self, windows: Array, counts: Array, method: str, k: int | None) -> None:
        self._order, self._bigrams, bisects = _SET_UPS[method]
        self._counts, total = counts, counts.sum()
        self._commonest = _FUNCTION_SHARE * total if total >= _LARGE_TEXT else np.inf
        content = self._content(windows)
        if self._order == 2:
            self._features, self._rows = self._word_rows(content)
        elif self._bigrams:
            self._features = _scored_pairs(_pairs(content))[0]
        else:
            near = np.delete(content[:, REACH - _SPAN : REACH + _SPAN + 1], _SPAN, axis=1)
            ids, uses = np.unique(near[near > 0], return_counts=True)
            places = 2 * _SPAN
            scores = _significant(
                uses,
                places * len(windows),
                places * counts.take(ids, mode="clip").clip(min=uses),
                places * max(total, len(windows) * places),
            )
            self._features = ids[scores > 0]
        points = self._points(windows)
        filled = np.flatnonzero(abs(points).sum(axis=1))
        self.labels = np.full(len(windows), -1 if len(filled) > 1 else 0)
        if len(filled) > 1:
            cluster = _repeated_bisection if bisects else _average_link
            # As in S-Space, a word with fewer contexts than clusters is not divided.
            self.labels[filled] = (
                without_small(cluster(points[filled], k or _CLUSTERS)) if len(filled) >= (k or _CLUSTERS) else 0
            )
        self._centres = unit(indicator(self.labels, self.labels.max() + 1) @ points)

    def _content(self, windows: Array) -> Array:
        wanted = self._counts.take(windows, mode="clip") <= self._commonest
        wanted[:, REACH] = True
        return np.asarray(windows * wanted)

    def _word_rows(self, content: Array) -> tuple[Array, Any]:
        """The word-by-word matrix of G² scores, reduced by SVD, with an empty last row."""
        pairs = _pairs(content)
        keys, scores = _scored_pairs(pairs if self._bigrams else np.hstack([pairs, _pairs(content[:, ::-1])]))
        (words, rows), (others, columns) = (
            np.unique(ids, return_inverse=True) for ids in (keys >> 32, keys & 0xFFFFFFFF)
        )
        matrix = csr_array((scores.astype(np.float32), (rows, columns)), (len(words) + 1, len(others) + 1))
        if min(matrix.shape) <= 2 * _SVD_RANK:
            return words, matrix.toarray()
        left, values, _ = svds(matrix, _SVD_RANK, rng=0)
        return words, left * values

    def _points(self, windows: Array) -> Any:
        content = self._content(windows)
        items = _pairs(content) if self._order == 1 and self._bigrams else np.delete(content, REACH, axis=1)
        counted = _counted(items, self._features)
        if self._order == 2:
            return unit(counted @ self._rows)
        return diags_array(divide(np.ones(1), np.sqrt(counted.power(2).sum(axis=1)))) @ counted

    def scores(self, windows: Array) -> Array:
        """Cosines with the clusters' means."""
        return np.asarray(self._points(windows) @ self._centres.T)
