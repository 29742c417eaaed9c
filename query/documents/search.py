"""Searching the stored documents by meaning: a rough score for all, then an exact one for the best."""

import numpy as np

from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, joined, split_by_weight
from lexspace.query.documents import bags, sketches
from lexspace.query.documents.projection import Projector
from lexspace.query.evidence.citing import source_of
from lexspace.query.options import Scope, Weighting
from lexspace.query.view import View
from lexspace.results import DocumentMatch
from lexspace.store.documents import PASSAGES
from lexspace.store.state import State

# Beyond those wanted, this many different rough scores are looked at, and more while they are too close to call.
_EXTRA_SCORES, _MOST_EXTRA_SCORES = 20, 500
_ROUGH_ERROR = 0.01
_PREVIEW_CHARACTERS = 160
_STEP_TOKENS = 200_000


def _shortlist(state: State, rough: Array, n: int) -> Array:
    """The rows to score exactly. Documents with one rough score are alike, so only the first n of them can matter."""
    rows = metrics.best(rough, 20 * (2 * n + _MOST_EXTRA_SCORES))
    levels = np.unique(rough[rows])[::-1][: 2 * n + _MOST_EXTRA_SCORES]
    if not len(levels):
        return rows
    last_wanted = rough[rows[metrics.best(rough[rows], n)]].min()
    rows = rows[rough[rows] >= min(levels[: 2 * n + _EXTRA_SCORES][-1], max(last_wanted - _ROUGH_ERROR, levels[-1]))]
    rows = rows[state.order(rows)]
    ranked = np.argsort(-rough[rows], kind="stable")
    scores = -rough[rows[ranked]]
    return np.take(rows, np.sort(ranked[np.arange(len(rows)) - np.searchsorted(scores, scores) < n]))


def _preview(state: State, row: int) -> str:
    first = state.documents.passage_text(state.documents.bounds[row, PASSAGES])
    return " ".join(first.split())[:_PREVIEW_CHARACTERS]


def search(view: View, text: str, n: int, scope: Scope, weighting: Weighting | None) -> list[DocumentMatch]:
    """The scope limits the documents. Their vectors come from the whole index, and always from its present state."""
    view.require_text()
    state, chosen = view.state, view.selection(scope).mask
    projector = Projector.of(view, scope.whole(), weighting)
    query, coverage = projector.bags([text])
    if not coverage[0]:
        raise projector.no_known_word("the text")
    rows = _shortlist(state, np.where(chosen, sketches.rough_scores(view, projector, query), -np.inf), n)
    target = projector.project(query)[0]

    def exact(part: slice) -> Array:
        weighted = projector.weighted(bags.stored_bags(view, projector.scorer, rows[part]))
        return np.where(np.diff(weighted.offsets) > 0, metrics.cosine(projector.project(weighted), target), -np.inf)

    scores = joined(map(exact, split_by_weight(state.documents.sizes(rows) + 1_000, _STEP_TOKENS)), float)
    best = np.argsort(-scores, kind="stable")[: min(n, np.isfinite(scores).sum())]
    return [
        DocumentMatch(score=score, preview=_preview(state, row), **source_of(state, row))
        for row, score in zip(rows[best].tolist(), scores[best].tolist(), strict=True)
    ]
