"""Ranking words so that those which pass come first, and saying how many do."""

import numpy as np

from lexspace.errors import counted
from lexspace.numeric import chance, metrics
from lexspace.numeric.arrays import Array
from lexspace.store.lexicon import Lexicon
from lexspace.store.selection import Selection

NO_INTERVAL = "One document is too few to tell chance, so it has no interval."


def known(values: Array) -> list[float | None]:
    """With None for NaN."""
    return [None if value != value else value for value in values.tolist()]


def ranked(lexicon: Lexicon, ids: Array, scores: Array, q: Array, n: int) -> Array:
    """The places of the n best finite scores: those that pass, then the others that were tested, then the rest."""
    tiers = np.where(np.isnan(q), 2, q >= chance.LEVEL)
    best = np.concatenate([metrics.best(np.where(tiers == tier, scores, -np.inf), n) for tier in range(3)])
    best = best[lexicon.alphabetical(ids[best])]
    return np.asarray(best[np.lexsort((-scores[best], tiers[best]))][:n])


def documents_in(selection: Selection) -> int:
    return int(selection.sizes.documents[0])


def too_few(a: Selection, b: Selection) -> str | None:
    sizes = documents_in(a), documents_in(b)
    if min(sizes) >= chance.LEAST_DOCUMENTS:
        return None
    return (
        f"There are too few documents to tell a difference from chance: {sizes[0]:,} and {sizes[1]:,}, "
        f"where each group needs {chance.LEAST_DOCUMENTS}. So there is no p or q."
    )


def verdict(q: Array, noun: str, a: Selection, b: Selection) -> str:
    passing = int(np.count_nonzero(q < chance.LEVEL))
    return (
        f"{counted(passing, noun)} {'passes' if passing == 1 else 'pass'} at q < {chance.LEVEL}, "
        f"from {documents_in(a):,} and {documents_in(b):,} documents."
    )
