"""The dependency arcs of some documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, count_distinct, scattered
from lexspace.store.documents import ARCS, Documents
from lexspace.text.documents import NO_HEAD


class Edges(NamedTuple):
    """Arcs, each as one of its two ends sees it. `place` is that word's own among all parsed words."""

    word: Array
    place: Array
    group: Array
    neighbour: Array


@dataclass(frozen=True)
class Parses:
    documents: Documents
    relations: Sequence[str]
    rows: Array

    @cached_property
    def _places(self) -> Array:
        return self.documents.parts_of(self.rows, ARCS)[0]

    def lemma_counts(self) -> tuple[Array, Array]:
        """The ids that serve as lemmas, and how often."""
        return count_distinct(self.documents.arcs.lemma[self._places])

    @cached_property
    def _arcs(self) -> tuple[Array, Array, Array, Array, Array]:
        """For each word but the roots: its place, its head's, their two lemmas, and its relation."""
        lemma, head, relation, _ = self.documents.arcs
        places = self._places[head[self._places] != NO_HEAD]
        heads = places + head[places]
        return places, heads, lemma[places], lemma[heads], relation[places]

    def relation_counts(self) -> dict[str, int]:
        counts = np.bincount(self._arcs[4], minlength=len(self.relations)).tolist()
        return {name: count for name, count in sorted(zip(self.relations, counts, strict=True)) if count}

    def edges(self, down: Array, up: Array, words: Array | None = None) -> Edges:
        """`down` and `up` give each relation's group as a head and as a dependent see it, or -1 to leave it out."""
        places, heads, lemmas, head_lemmas, relations = self._arcs
        wanted = None if words is None else scattered(words, np.ones(len(words), bool), int(words.max()) + 2)
        sides = []
        for groups, own, place, other in ((down, head_lemmas, heads, lemmas), (up, lemmas, places, head_lemmas)):
            kept = np.arange(len(own)) if wanted is None else np.flatnonzero(wanted.take(own, mode="clip"))
            kept = kept[groups[relations[kept]] >= 0]
            sides.append((own[kept], place[kept], groups[relations[kept]], other[kept]))
        return Edges(*map(np.concatenate, zip(*sides, strict=True)))

    def documents_at(self, places: Array) -> Array:
        return np.asarray(self.documents.bounds[:, ARCS].searchsorted(places, "right") - 1)
