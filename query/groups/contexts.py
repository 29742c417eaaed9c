"""Whether two sets of occurrences keep different company, with the document as the unit.

Each document that has any gives one vector: the mean of the words around them.
"""

from typing import NamedTuple

import numpy as np

from lexspace.numeric import chance, kernels
from lexspace.numeric.algebra import frozen
from lexspace.numeric.arrays import (
    Array,
    Codes,
    blocks,
    concatenated_ranges,
    even_steps,
    mix,
    offsets_of,
    positions_by_id,
    read_only,
    unit,
)
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.spaces.scorers import BagScorer

_CONTEXT_WORDS = 50_000
_DIMENSIONS = 96
_SMOOTHING = 1e-3
_REACH = 8
_HITS_A_UNIT = 3
# More hits than this are first thinned evenly, which is quick.
_MOST_HITS = 1_000
_STACKED_NUMBERS = 400_000


class Units(NamedTuple):
    """Item i has the vectors from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Array
    vectors: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)


def _spread(offsets: Array, most: int) -> tuple[Array, Array]:
    """Up to `most` places of each run, evenly apart, and the offsets of those."""
    sizes = np.diff(offsets)
    kept = sizes.clip(max=most)
    return np.repeat(offsets[:-1], kept) + even_steps(sizes, kept), offsets_of(kept)


def _table(scorer: BagScorer) -> dict[str, Array]:
    """The commonest words' vectors, less what all contexts share, along their main axes, and weighted by rarity."""
    slots = scorer.ranked(_CONTEXT_WORDS)
    vectors, shares = unit(scorer.short_sketches(slots).take(slice(None))), scorer.probabilities()[slots]
    weights = (_SMOOTHING / (_SMOOTHING + shares)).astype(np.float32)
    mass = (shares * weights / (shares * weights).sum()).astype(np.float32)
    vectors -= mass @ vectors
    axes = np.linalg.eigh((vectors.T * mass) @ vectors)[1][:, -_DIMENSIONS:]
    return {"ids": scorer.ids[slots], **Codes.of(vectors @ axes * weights[:, None])._asdict()}


class Contexts:
    def __init__(self, view: View, scorer: BagScorer) -> None:
        table = view.lasting(scorer.space, view.selection(Scope()), "contexts", lambda: _table(scorer))
        self._tokens = read_only(view.state.documents.tokens)
        self._hashes = view.state.lexicon.hashes
        self._row_of = positions_by_id(table["ids"], len(view.state.lexicon))
        self._codes = frozen(Codes(table["codes"], table["scales"]))

    def units(self, offsets: Array, spans: tuple[Array, Array], edges: Array, most: int) -> Units:
        """For runs of rising hits, given by their first and last places. A unit lies between two `edges`.

        Each run has up to `most` units. They are chosen by their text, not by the order in which that came.
        """
        chosen, offsets = _spread(offsets, _MOST_HITS)
        firsts, lasts = (np.asarray(places[chosen], np.int64) for places in spans)
        owners = edges.searchsorted(firsts, "right")
        opens = np.diff(owners, prepend=-1) != 0
        opens[offsets[:-1][np.diff(offsets) > 0]] = True
        starts = np.append(np.flatnonzero(opens), len(firsts))
        offsets, opening, owners = starts.searchsorted(offsets), firsts[starts[:-1]], owners[starts[:-1]]
        keys = ((opening - edges[owners - 1]) << 32 | edges[owners] - opening).astype(np.uint64)
        for offset in (-3, -2, -1, 1, 2, 3):
            places = (opening + offset).clip(edges[owners - 1], edges[owners] - 1)
            keys = mix(keys + self._hashes[self._tokens[places]])
        units = np.diff(offsets)
        order = np.argsort(np.repeat(np.arange(len(units)) << 32, units) | (keys >> np.uint64(32)).astype(np.int64))
        kept, offsets = order[concatenated_ranges(offsets[:-1], units.clip(max=most))], offsets_of(units.clip(max=most))
        vectors = np.zeros((len(kept), self._codes.codes.shape[1]), np.float32)
        weights = np.arange(1, _REACH + 1, dtype=np.float32) ** -0.5
        # A few hits of each, as a vector's noise must not tell how many its document has.
        held = starts[kept + 1] - starts[kept]
        sizes = held.clip(max=_HITS_A_UNIT)
        # They start anywhere, as a word's first uses in a document are unlike its others.
        turns = keys[kept].astype(np.uint32) % held
        within = (np.repeat(turns, sizes) + even_steps(held, sizes)) % np.repeat(held, sizes)
        picked, bounds = np.repeat(starts[kept], sizes) + within, offsets_of(sizes)
        hits = (bounds[:-1], bounds[1:], firsts[picked], lasts[picked])
        kernels.sum_context_vectors((self._tokens, self._row_of), hits, weights, (*self._codes,), vectors)
        vectors /= sizes[:, None]
        return Units(offsets, vectors)


def differences(a: Units, b: Units, items_a: Array, items_b: Array) -> tuple[Array, Array]:
    """For pairs of items: the measure, or NaN under two units on a side; and p, or NaN where they are too few."""
    sizes_a, sizes_b = a.sizes[items_a], b.sizes[items_b]
    scores, p = np.full((2, len(items_a)), np.nan)
    pool = np.concatenate([a.vectors, b.vectors, np.zeros((1, a.vectors.shape[1]), np.float32)])
    # Stacks of one height are multiplied together.
    heights = -(-(sizes_a + sizes_b) // 8) * 8 * (np.minimum(sizes_a, sizes_b) > 1)
    for height in np.unique(heights[heights > 0]).tolist():
        alike, places = np.flatnonzero(heights == height), np.arange(height)
        for pairs in (alike[part] for part in blocks(len(alike), _STACKED_NUMBERS // height**2 + 1)):
            in_a, in_b = sizes_a[pairs, None], sizes_b[pairs, None]
            of_b = np.where(places < in_a + in_b, len(a.vectors) + b.offsets[items_b[pairs], None] + places - in_a, -1)
            stack = pool[np.where(places < in_a, a.offsets[items_a[pairs], None] + places, of_b)]
            scores[pairs], p[pairs] = chance.mean_contrasts(stack, sizes_a[pairs], sizes_b[pairs])
    return scores, np.where(np.minimum(sizes_a, sizes_b) >= chance.LEAST_DOCUMENTS, p, np.nan)
