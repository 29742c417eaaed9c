"""`--by`: the selected documents in groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lexspace.errors import NotFoundError, UsageError, counted
from lexspace.numeric.arrays import Array, concatenated_ranges, offsets_of
from lexspace.numeric.chance import Sizes
from lexspace.query.occurrences.hits import Hits
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.store.selection import Selection

_LISTED = 30


@dataclass(frozen=True)
class Groups:
    """Document `rows[i]` is in the group `labels[i]`. Rows rise; one repeats if its field is a list."""

    selection: Selection
    by: str | None
    values: list[Any]
    rows: Array
    labels: Array

    @staticmethod
    def of(view: View, scope: Scope, by: str | None) -> Groups:
        """With no `by`, all are one group, whose value is None."""
        view.require_text()
        selection = view.filled(scope)

        def make() -> Groups:
            if by is None:
                return Groups(selection, by, [None], rows := np.flatnonzero(selection.mask), np.zeros_like(rows))
            from lexspace.store import grouping

            return Groups(selection, by, *grouping.grouped(view.state, selection.mask, by))

        return view.remembered(("groups", selection.key, by), make)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _offsets(self) -> Array:
        return offsets_of(np.bincount(self.rows, minlength=len(self.selection.mask)))

    def spread(self, rows: Array) -> tuple[Array, Array]:
        """For each group that each of these rows is in: its place among them, and the group."""
        starts = self._offsets[rows]
        sizes = self._offsets[rows + 1] - starts
        if (sizes == 1).all():
            return np.arange(len(rows)), self.labels[starts]
        return np.repeat(np.arange(len(rows)), sizes), self.labels[concatenated_ranges(starts, sizes)]

    def split(self, hits: Hits) -> list[Hits]:
        places, labels = self.spread(hits.rows)
        order = np.argsort(labels, kind="stable")
        return [hits.take(own) for own in np.split(places[order], labels[order].searchsorted(range(1, len(self))))]

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes.of(self.selection.state.documents.sizes(self.rows), self.labels, len(self))

    def notes(self) -> list[str]:
        """On what was left out."""
        if lacking := int(self.selection.size - np.count_nonzero(np.diff(self._offsets))):
            return [f"Left out {counted(lacking, 'document')} with no value that --by {self.by} can use."]
        return []

    def number_of(self, name: object) -> int:
        """A date may be named by its year, or its year and month."""
        spelt, wanted = [str(value) for value in self.values], str(name)
        for fits in (
            lambda value, text: text == wanted,
            lambda value, text: text.lower() == wanted.strip().lower(),
            lambda value, text: type(value) is bool and wanted.lower() == ("yes" if value else "no"),
            lambda value, text: type(value) in (int, float) and f"{value:g}" == wanted.removesuffix(".0"),
            lambda value, text: hasattr(value, "year") and text in (f"{wanted}-01", f"{wanted}-01-01"),
        ):
            if found := [number for number, item in enumerate(zip(self.values, spelt, strict=True)) if fits(*item)]:
                return found[0]
        if self.by == "corpus":
            self.selection.state.corpus(wanted)
        listed = ", ".join(spelt[:_LISTED]) + (", ..." if len(spelt) > _LISTED else "")
        raise NotFoundError(f"There is no group {wanted!r} by {self.by} in {self.selection}. There are: {listed}.")

    def _mask(self, number: int) -> Array:
        mask = np.zeros(len(self.selection.mask), bool)
        mask[self.rows[self.labels == number]] = True
        return mask

    def part(self, number: int) -> Selection:
        return self.selection.part((self.by, self.values[number]), self._mask(number))

    def two(self, a: object, b: object) -> tuple[tuple[Selection, Selection], list[str]]:
        """Without the documents that are in both; and the notes on all that was left out."""
        first, second = self.number_of(a), self.number_of(b)
        if first == second:
            raise UsageError(f"Name two different {'corpora' if self.by == 'corpus' else 'groups'}.")
        masks, values = (self._mask(first), self._mask(second)), (self.values[first], self.values[second])
        if not (masks[0] & masks[1]).any():
            return (self.part(first), self.part(second)), self.notes()
        only_a = self.selection.part((self.by, *values), masks[0] & ~masks[1])
        only_b = self.selection.part((self.by, *values[::-1]), masks[1] & ~masks[0])
        return (only_a, only_b), [*self.notes(), "Left out the documents that are in both groups."]
