"""The density operators of Blacoe, Kashefi and Lapata (2013), as their CDT package defines them.

An element has, in each mode, a context word numbered from 1, or 0 for `*`: the uniform vector over that mode.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lexspace import limits
from lexspace.numeric.arrays import Array, concatenated_ranges, divide, offsets_of, split_by_weight

_BLOCK_ENTRIES = 4_000_000


class Kets(NamedTuple):
    """A word's elements in rising order, and its amplitudes as a matrix of documents by elements."""

    elements: Array
    amplitudes: Any


class Operator(NamedTuple):
    """`matrix[s, t]` is the weight of |s><t|, over the rows of `elements`."""

    elements: Array
    matrix: Any


def _distinct(elements: Array) -> tuple[Array, Array]:
    """The distinct rows in rising order, and each row's place among them."""
    keys, base = np.zeros(len(elements), np.int64), int(elements.max(initial=0)) + 1
    for column in elements.T:
        if keys.max(initial=0) >= 2**62 // base:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return elements[firsts], places


def document_kets(occurrences: Array, documents: Array, modes: Array, contexts: Array, order: int) -> Kets:
    """From one word's arcs, sorted by occurrence and mode. Occurrences and documents are numbered from 0.

    Each occurrence adds 1 for every way of picking one neighbour in each mode that it fills.
    """
    size = int(occurrences.max(initial=-1)) + 1
    choices = np.bincount(occurrences * order + modes, minlength=size * order).reshape(size, order)
    starts = offsets_of(choices.ravel())[:-1].reshape(size, order)
    ways = np.maximum(choices, 1).prod(axis=1, dtype=float)
    ways = np.where(ways > limits.CDT_PICKS, 0, ways).astype(np.int64)
    owners = np.repeat(np.arange(size), ways)
    picks = concatenated_ranges(np.zeros(size, np.int64), ways)
    elements = np.zeros((len(owners), order), np.int32)
    for mode in np.unique(modes):
        filled = np.flatnonzero(choices[owners, mode])
        picks[filled], choice = np.divmod(picks[filled], choices[owners[filled], mode])
        elements[filled, mode] = contexts[starts[owners[filled], mode] + choice]
    elements, places = _distinct(elements)
    rows = documents[offsets_of(choices.sum(axis=1))[owners]]
    return Kets(
        elements,
        csr_array((np.ones(len(rows)), (rows, places)), (int(documents.max(initial=0)) + 1, len(elements))),
    )


def overlap(first: Array, second: Array, dimensions: int) -> Array:
    """g(s, t) for elements side by side: 0 if they differ in a word, else D^(-q/2) for q words against a `*`."""
    agree = ((first == second) | (first == 0) | (second == 0)).all(axis=-1)
    return np.asarray(agree * float(dimensions) ** (-((first == 0) != (second == 0)).sum(axis=-1) / 2))


def overlaps(first: Array, second: Array, dimensions: int) -> Array:
    """`overlap` for every pair, touching in each mode only the elements that fill it."""
    root = float(dimensions) ** -0.5
    table = np.outer(root ** (first > 0).sum(axis=1), root ** (second > 0).sum(axis=1))
    for a, b in zip(first.T, second.T, strict=True):
        rows, columns = np.flatnonzero(a), np.flatnonzero(b)
        table[np.ix_(rows, columns)] *= (a[rows, None] == b[columns]) * float(dimensions)
    return table


class Associations:
    """The entries of A: the joint counts J, weighed against the word's count and the contexts' rarity."""

    def __init__(self, kets: Kets, count: int, surprisals: Array, delta: float) -> None:
        """`surprisals[m, x]` is ln(C_m / c_m(x)), and 0 for `*`."""
        self.kets = kets
        self._rarity = surprisals[np.arange(len(surprisals)), kets.elements].sum(axis=1)
        self._filled = (kets.elements > 0).sum(axis=1)
        self._shift = delta - np.log(count)

    def _blocks(self) -> Any:
        """Rows, columns and values of the positive entries. J is never held whole: it is quadratic in size."""
        by_document = self.kets.amplitudes
        by_element = by_document.T.tocsr()
        work = np.bincount(
            by_document.indices,
            np.repeat(np.diff(by_document.indptr), np.diff(by_document.indptr)),
            by_element.shape[0],
        )
        for block in split_by_weight(work.astype(np.int64), _BLOCK_ENTRIES):
            joint = (by_element[block] @ by_document).tocoo()
            s, t = joint.row + block.start, joint.col
            values = (
                self._shift
                + np.log(joint.data)
                + (self._rarity[s] + self._rarity[t]) / (self._filled[s] + self._filled[t])
            )
            yield s[values > 0], t[values > 0], values[values > 0]

    def operator(self, entries: int, dimensions: int) -> Operator | None:
        """The largest entries, scaled to trace 1. Ties go to the larger pair of elements."""
        s, t, values = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        for block in self._blocks():
            s, t, values = map(np.concatenate, zip((s, t, values), block, strict=True))
            # Rounding lets entries that are equal on paper tie, whatever the order of their terms.
            rounded = values.round(10)
            near = np.flatnonzero(
                rounded >= (np.partition(rounded, -entries)[-entries] if len(values) > entries else 0)
            )
            kept = near[np.lexsort((t[near], s[near], rounded[near]))[-entries:]]
            s, t, values = s[kept], t[kept], values[kept]
        trace = values @ overlap(self.kets.elements[s], self.kets.elements[t], dimensions)
        if not trace:
            return None
        used, places = np.unique(np.concatenate([s, t]), return_inverse=True)
        return Operator(
            self.kets.elements[used],
            csr_array((values / trace, tuple(places.reshape(2, -1))), (len(used),) * 2),
        )

    def partial_traces(self, dimensions: int) -> Array:
        """For each mode, a distribution over its context words; column 0, for `*`, is empty."""
        elements = self.kets.elements
        sums = np.zeros((elements.shape[1], dimensions + 1))
        for s, t, values in self._blocks():
            s, t, values = s[s <= t], t[s <= t], values[s <= t]
            for column in elements.T:
                agree = (column[s] == column[t]) | (column[s] == 0) | (column[t] == 0)
                s, t, values = s[agree], t[agree], values[agree]
            weights = values * overlap(elements[s], elements[t], dimensions)
            for mode, column in enumerate(elements.T):
                sums[mode] += np.bincount(np.maximum(column[s], column[t]), weights, dimensions + 1)
        sums[:, 0] = 0
        return divide(sums, sums.sum(axis=1, keepdims=True))


def inner_product(a: Operator, b: Operator, dimensions: int) -> float:
    """Tr(ρ_a ρ_bᵀ)."""
    table = overlaps(a.elements, b.elements, dimensions)
    return float(np.einsum("tu,ut->", a.matrix.T @ table, b.matrix @ table.T))
