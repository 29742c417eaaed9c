"""The places where a pattern stands."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, firsts_of_runs
from lexspace.store.state import State
from lexspace.store.text import context_keys, windows_at

_SAMPLING_OFFSETS = np.array([-9, -3, -1, 1, 2, 7])


def windows_around(tokens: Array, firsts: Array, lasts: Array, left: int, right: int) -> Array:
    """As `windows_at`, with each stretch from a first to a last place standing as its first word alone."""
    if np.array_equal(firsts, lasts):
        return windows_at(tokens, firsts, left, right)
    return np.hstack([windows_at(tokens, firsts, left, 0), windows_at(tokens, lasts, 0, right)[:, 1:]])


@dataclass(frozen=True)
class Hits:
    """Hit i runs from the token at `firsts[i]` to that at `lasts[i]`. They rise, unless they have been taken apart."""

    state: State
    # The pattern as answers and messages call it.
    name: str
    firsts: Array
    lasts: Array

    def __len__(self) -> int:
        return len(self.firsts)

    def take(self, chosen: Array | slice) -> Hits:
        return replace(self, firsts=self.firsts[chosen], lasts=self.lasts[chosen])

    @cached_property
    def rows(self) -> Array:
        return self.state.documents.rows_at(self.firsts)

    def by_document(self) -> tuple[Array, Array]:
        """The rows that have any, and how many each has."""
        starts = self.state.documents.starts
        if len(self) > 4 * len(starts):
            sizes = np.diff(self.firsts.searchsorted(starts))
            return np.flatnonzero(sizes), sizes[sizes > 0]
        runs = firsts_of_runs(self.rows)
        return self.rows[runs], np.diff(runs, append=len(self))

    def in_order(self, most: int | None = None) -> Hits:
        """As their documents are listed, whatever the order in which those came in; perhaps only the first ones."""
        rows, sizes = self.by_document()
        order, starts = self.state.order(rows), np.cumsum(sizes) - sizes
        if most is not None:
            order = order[: np.cumsum(sizes[order]).searchsorted(most) + 1]
        return self.take(concatenated_ranges(starts[order], sizes[order].clip(max=most or len(self)))[:most])

    def sample(self, most: int) -> Hits:
        """The choice and its order follow the text, not the order in which that came."""
        if not len(self):
            return self
        keys = context_keys(self.state.documents.tokens, self.state.lexicon, self.firsts, _SAMPLING_OFFSETS)
        chosen = keys <= np.partition(keys, most - 1)[most - 1] if len(keys) > most else np.ones(len(keys), bool)
        ordered = self.take(chosen).in_order()
        return ordered.take(np.argsort(keys[self.firsts.searchsorted(ordered.firsts)], kind="stable")[:most])

    def thinned(self, most: int) -> Hits:
        """Spread evenly over them all."""
        return self if len(self) <= most else self.take(np.arange(most) * len(self) // most)

    def windows(self, left: int, right: int) -> Array:
        return windows_around(self.state.documents.tokens, self.firsts, self.lasts, left, right)

    def words(self) -> list[str]:
        """Those that stand in them, as far as a thousand show."""
        some = self.thinned(1_000)
        places = concatenated_ranges(some.firsts, some.lasts - some.firsts + 1)
        return self.state.lexicon.words(np.unique(self.state.documents.tokens[places]))
