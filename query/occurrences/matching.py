"""From a typed pattern to its hits: start from the places of its rarest word, and test those beside them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, product
from math import prod
from typing import NamedTuple

import numpy as np

from lexspace import limits
from lexspace.errors import InputError, UnknownWordError
from lexspace.numeric.arrays import Array, concatenated_ranges, firsts_of_runs, joined
from lexspace.query.occurrences import lemmas
from lexspace.query.occurrences.hits import Hits
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.store.selection import Selection
from lexspace.text import patterns
from lexspace.text.patterns import Term
from lexspace.text.words import tokeniser

_MOST_CUTTINGS = 24
_LONGEST_UNSPACED = 12


class Slot(NamedTuple):
    """The words that may stand in one place, by rising id; None for any. `test` may rule out some of their places."""

    ids: Array | None
    test: Callable[[Array], Array] | None = None

    def holds(self, tokens: Array, places: Array) -> Array:
        found = tokens.take(places, mode="clip")
        if self.ids is None:
            return np.asarray(found != 0)
        return np.asarray(found == self.ids[0]) if len(self.ids) == 1 else np.isin(found, self.ids)


def like(view: View, wildcard: str) -> Array:
    """The ids of the words that a wildcard matches."""
    import pyarrow.compute as pc

    lexicon = view.state.lexicon
    as_sql = re.sub(r"[\\%_]", r"\\\g<0>", re.sub(r"\*+", "*", wildcard)).replace("*", "%").replace("?", "_")
    ids = pc.indices_nonzero(pc.match_like(lexicon.spellings.arrow(), as_sql)).to_numpy().astype(np.int64)
    return np.asarray(ids[lexicon.counts[ids] > 0])


def _cuttings(run: str, find: Callable[[str], int]) -> list[list[int]]:
    """The ways to cut a run into words that the index holds, the shortest first."""
    ways: list[list[list[int]]] = [[[]]]
    for stop in range(1, len(run) + 1):
        starts = [start for start in range(max(0, stop - _LONGEST_UNSPACED), stop) if ways[start]]
        longer = [[*way, word] for start in starts if (word := find(run[start:stop])) for way in ways[start]]
        ways.append(sorted(longer, key=len)[:_MOST_CUTTINGS])
    return ways[-1]


def _rows_of(view: View, term: Term, find: Callable[[str], int]) -> list[list[Slot]]:
    """The rows of slots that a term may be."""
    if term.kind == "unspaced":
        own = list(map(find, tokeniser.split(term.text, view.settings.rule)))
        ways = [way for way in _cuttings(term.text, find) if way != own] + ([own] if all(own) else [])
        return [[Slot(np.array([word])) for word in way] for way in ways]
    if term.kind == "wildcard":
        slot = Slot(like(view, term.text) if term.text.strip("*") else None)
    elif term.kind == "forms":
        slot = Slot(*lemmas.forms(view, term.text))
    else:
        return [[Slot(np.array([word]))]] if (word := find(term.text)) else []
    return [[slot]] if slot.ids is None or len(slot.ids) else []


def _combined(choices: list[list[list[Slot]]]) -> list[list[Slot]]:
    if prod(map(len, choices)) > limits.PATTERN_WAYS:
        raise InputError(f"The pattern can be read in more than {limits.PATTERN_WAYS:,} ways. Split it into several.")
    return [[slot for row in rows for slot in row] for rows in product(*choices)]


def _merged(rows: list[list[Slot]]) -> list[list[Slot]]:
    """With all the choices that are one plain word as one."""
    is_plain = [len(row) == 1 and row[0].ids is not None and not row[0].test for row in rows]
    if sum(is_plain) < 2:
        return rows
    ids = np.unique(joined(row[0].ids for row, plain in zip(rows, is_plain, strict=True) if plain))  # type: ignore[misc]
    return [[Slot(ids)], *(row for row, plain in zip(rows, is_plain, strict=True) if not plain)]


class Pattern:
    """It matches wherever one of its `rows` of slots does."""

    def __init__(self, view: View, typed: str) -> None:
        view.require_text()
        self._view, self._found = view, dict[str, int]()
        is_word = bool(self._find(typed))
        parts = [[[Term("word", typed)]]] if is_word else patterns.parse(typed, view.settings.rule, self._holds)
        choices = [
            _merged([way for row in part for way in _combined([_rows_of(view, term, self._find) for term in row])])
            for part in parts
        ]
        self.rows = _combined(choices)
        self._terms = terms = [term for part in parts for row in part for term in row]
        # The word that it is, if it is only one.
        self.word = terms[0].text if len(terms) == 1 and terms[0].kind == "word" else None
        self.name = self.word or typed

    def _find(self, word: str) -> int:
        if word not in self._found:
            lexicon = self._view.state.lexicon
            self._found[word] = number if lexicon.counts[number := lexicon.find(word)] else 0
        return self._found[word]

    def _holds(self, word: str) -> bool:
        return bool(self._find(word))

    def _candidates(self, row: list[Slot], selection: Selection) -> tuple[Array, int]:
        """Where the row may start, and the slot that is known to match there."""
        state = self._view.state
        sizes = [np.inf if slot.ids is None else int(state.lexicon.counts[slot.ids].sum()) for slot in row]
        rarest = sizes.index(least := min(sizes))
        ids, stretches = row[rarest].ids, None if selection.is_everything else selection.text.stretches
        is_scanned = stretches is not None and stretches.size < min(least, limits.MATCHES)
        if ids is None or (len(ids) > 1 and least > limits.MATCHES and not is_scanned):
            raise InputError(
                f"{self.name!r} matches too much: "
                + ("every word" if ids is None else f"its rarest part occurs {least:,} times, past {limits.MATCHES:,}")
                + ". Spell more of it out; `query frequency` and `query ngrams` list all words and phrases."
            )
        if stretches is not None and is_scanned:
            return concatenated_ranges(stretches.starts, stretches.stops - stretches.starts) - rarest, -1
        places = state.places(ids)
        return (np.sort(places) if len(ids) > 1 else places) - rarest, rarest

    def _matches(self, row: list[Slot], tokens: Array, starts: Array, known: int = -1) -> Array:
        for offset, slot in sorted(enumerate(row), key=lambda item: item[1].ids is None):
            if offset != known:
                starts = starts[slot.holds(tokens, starts + offset)]
        return starts

    def _together(self, found: list[Array]) -> tuple[Array, Array]:
        """Of the matches that start in one place, the longest."""
        if len(found) == 1:
            return found[0], found[0] + len(self.rows[0]) - 1
        firsts = joined(found)
        lasts = joined(starts + len(row) - 1 for starts, row in zip(found, self.rows, strict=True))
        order = np.lexsort((-lasts, firsts))
        order = order[firsts_of_runs(firsts[order])]
        return firsts[order], lasts[order]

    def in_tokens(self, tokens: Array) -> tuple[Array, Array]:
        """The first and last places of its matches in some other text, which has a 0 at both ends."""
        return self._together([self._matches(row, tokens, np.arange(len(tokens))) for row in self.rows])

    def hits(self, scope: Scope) -> Hits:
        state, selection, found = self._view.state, self._view.filled(scope), []
        for row in self.rows:
            starts = self._matches(row, state.documents.tokens, *self._candidates(row, selection))
            if len(state.documents.dead) or not selection.is_everything:
                starts = starts[selection.mask[state.documents.rows_at(starts)]]
            for offset, slot in enumerate(row):
                starts = starts[slot.test(starts + offset)] if slot.test else starts
            found.append(starts)
        return Hits(state, self.name, *self._together(found))

    def _holders(self) -> Iterator[str]:
        """In a script without spaces, the words that a run is only a part of."""
        lexicon = self._view.state.lexicon
        for term in self._terms:
            if term.kind == "unspaced":
                ids = like(self._view, f"*{term.text}*")
                yield from (word for word in lexicon.words(ids[lexicon.by_frequency(ids)]) if word != term.text)

    def absence(self, scope: Scope) -> UnknownWordError:
        """Why it has no hits."""
        from lexspace.spaces.suggestions import near_spellings

        selection, lexicon = self._view.selection(scope), self._view.state.lexicon
        if holders := list(islice(self._holders(), 5)):
            wider = f"*{self.name}*" if len(self._terms) == 1 else "wildcards"
            return UnknownWordError(f"{self.name!r} is not cut as a word in {selection}; try {wider}.", holders)
        if any(term.kind == "unspaced" for term in self._terms):
            return UnknownWordError(f"No word or row of whole words in {selection} is {self.name!r}.")
        unseen = self.word or next((t.text for t in self._terms if t.kind == "word" and not self._find(t.text)), None)
        near = near_spellings(unseen, lexicon, np.flatnonzero(selection.lexicon.counts)) if unseen else []
        if self.word:
            return UnknownWordError(f"{self.word!r} is unseen: it does not occur in {selection}.", near)
        cause = f", where {unseen!r} is unseen" if unseen else ""
        hint = " In a pattern, ? stands for one letter." if "?" in self.name else ""
        return UnknownWordError(f"Nothing matches {self.name!r} in {selection}{cause}.{hint}", near)

    def some_hits(self, scope: Scope) -> Hits:
        if not len(hits := self.hits(scope)):
            raise self.absence(scope)
        return hits
