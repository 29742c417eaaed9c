"""Comparing corpora: one word's use in each, and the words that mark one out."""

from collections.abc import Sequence

import numpy as np

from lexspace.errors import UsageError
from lexspace.numeric import association, metrics
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Comparison, Contrast
from lexspace.spaces.scorers import BagScorer
from lexspace.store.lexicon import Lexicon


def compare(view: View, word: str, corpora: Sequence[str], n: int, scope: Scope) -> list[Comparison]:
    whole = view.scorer(scope.whole())
    if not isinstance(whole, BagScorer) or not whole.counted:
        raise whole.refusal("`query compare`")
    scopes = [scope._replace(corpus=corpus) for corpus in corpora or sorted(view.state.outline.corpora)]
    target = view.word_id(word, scope)
    counts = [len(view.places(target, own)) for own in scopes]
    rows = []
    places: list[Array | None] = []
    for own, count in zip(scopes, counts, strict=True):
        scorer = view.scorer(own) if count >= whole.space.min_count else None
        slot = int(scorer.slots_of(np.array(target))) if scorer else -1
        if not isinstance(scorer, BagScorer) or slot < 0:
            places.append(None)
            rows.append(Comparison(str(own.corpus), count, None, []))
            continue
        place = scorer.project(SparseRows(np.array([0, 1]), np.array([slot]), np.ones(1)))[0]
        places.append(place)
        near = scorer.neighbours(scorer.around(slot, None), n, [word]) if place.any() else []
        likeness = None if places[0] is None else float(metrics.cosine(places[0], place))
        rows.append(Comparison(str(own.corpus), count, likeness, [row.word for row in near]))
    return rows


def two_lexicons(view: View, a: Scope, b: Scope) -> tuple[Lexicon, Lexicon]:
    lexicons = view.filled(a).lexicon, view.filled(b).lexicon
    if a == b:
        raise UsageError("Name two different corpora.")
    return lexicons


def contrasts(a: Lexicon, b: Lexicon, ids: Array, scores: Array, n: int) -> list[Contrast]:
    best = metrics.best(scores, n)
    rows = map(
        Contrast,
        a.words(ids[best]),
        scores[best].tolist(),
        a.counts[ids[best]].tolist(),
        b.counts[ids[best]].tolist(),
    )
    return sorted(rows, key=lambda row: (-row.score, row.word))[:n]


def keywords(view: View, first: Scope, second: Scope, n: int) -> list[Contrast]:
    """By log-likelihood, among the words that the first corpus uses more."""
    a, b = two_lexicons(view, first, second)
    ids = np.flatnonzero(a.counts)
    scores = association.log_likelihood(
        a.counts[ids], a.counts[ids] + b.counts[ids], a.counts.sum(), max(1, a.counts.sum() + b.counts.sum())
    )
    return contrasts(a, b, ids[scores > 0], scores[scores > 0], n)
