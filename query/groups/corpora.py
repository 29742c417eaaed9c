"""Comparing corpora: one word's use in each, and the words that mark one out."""

from collections.abc import Sequence

import numpy as np

from lexspace.errors import UsageError
from lexspace.numeric import association, metrics
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.query.results import Comparison, Contrast
from lexspace.query.view import View
from lexspace.query.words import neighbours as words
from lexspace.spaces.scorers import Projecting
from lexspace.store.lexicon import Lexicon


def compare(view: View, word: str, corpora: Sequence[str], n: int, name: str | None) -> list[Comparison]:
    whole = view.space(name)
    if not isinstance(whole, Projecting) or not whole.counted:
        raise whole.refusal("`query compare`")
    corpora = corpora or list(view.corpora)
    target = view.word_id(word)
    counts = [int(view.lexicon(corpus).counts[target]) for corpus in corpora]
    rows = []
    places: list[Array | None] = []
    for corpus, count in zip(corpora, counts, strict=True):
        space = view.space(name, corpus) if count >= whole.space.min_count else None
        slot = int(space.slots_of(np.array(target))) if space else -1
        if not isinstance(space, Projecting) or slot < 0:
            places.append(None)
            rows.append(Comparison(corpus, count, None, []))
            continue
        place = space.project(SparseRows(np.array([0, 1]), np.array([slot]), np.ones(1)))[0]
        places.append(place)
        near = words.listed(space, space.around(slot, None), n, [word]) if place.any() else []
        likeness = None if places[0] is None else float(metrics.cosine(places[0], place))
        rows.append(Comparison(corpus, count, likeness, [row.word for row in near]))
    return rows


def two_lexicons(view: View, corpus_a: str, corpus_b: str) -> tuple[Lexicon, Lexicon]:
    lexicons = view.lexicon(corpus_a), view.lexicon(corpus_b)
    if corpus_a == corpus_b:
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


def keywords(view: View, corpus_a: str, corpus_b: str, n: int) -> list[Contrast]:
    """By log-likelihood, among the words that the first corpus uses more."""
    a, b = two_lexicons(view, corpus_a, corpus_b)
    ids = np.flatnonzero(a.counts)
    scores = association.log_likelihood(
        a.counts[ids], a.counts[ids] + b.counts[ids], a.counts.sum(), max(1, a.counts.sum() + b.counts.sum())
    )
    return contrasts(a, b, ids[scores > 0], scores[scores > 0], n)
