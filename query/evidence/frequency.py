"""How often patterns occur in each group, or which words do most."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import UsageError
from lexspace.numeric import chance, metrics
from lexspace.numeric.chance import Sizes, Uses
from lexspace.query.groups.findings import NO_INTERVAL, known
from lexspace.query.occurrences.finding import hits_of, split_sense
from lexspace.query.occurrences.groups import Groups
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Frequency, Table

_MILLION = 1e6
_MOST_NOTES = 5


def _rows(words: Sequence[str], values: Sequence[Any], uses: Uses, sizes: Sizes) -> Iterator[Frequency]:
    rates = uses.count / np.maximum(sizes.tokens, 1)
    low, high = (known(_MILLION * bound) for bound in chance.interval(uses, sizes))
    counts, holders = uses.count.astype(int).tolist(), uses.holders.astype(int).tolist()
    return map(Frequency, words, values, counts, (_MILLION * rates).tolist(), holders, low, high)


def _require_few(rows: int) -> None:
    if rows > limits.ROWS:
        raise UsageError(f"That would be {rows:,} rows, and the limit is {limits.ROWS:,}. Give -n, or larger groups.")


def _notes(groups: Groups) -> list[str]:
    return groups.notes() + ([NO_INTERVAL] if (groups.sizes.documents < 2).any() else [])


def of_patterns(view: View, typed: Sequence[str], groups: Groups, scope: Scope) -> Table[Frequency]:
    _require_few(len(typed) * len(groups))
    table = Table[Frequency]([], _notes(groups))
    for word in typed:
        hits = hits_of(view, word, scope, may_be_none=True)
        if not len(hits) and split_sense(view, word)[1] is None and len(table.notes) < _MOST_NOTES:
            table.notes.append(str(Pattern(view, word).absence(scope)))
        rows, counts = hits.by_document()
        places, labels = groups.spread(rows)
        uses = Uses.of(counts[places], view.state.documents.sizes(rows[places]), labels, len(groups))
        table += _rows([hits.name] * len(groups), groups.values, uses, groups.sizes)
    return table


def of_words(view: View, groups: Groups, n: int) -> Table[Frequency]:
    """The n commonest of each group."""
    table, lexicon, seen = Table[Frequency]([], _notes(groups)), view.state.lexicon, 0
    for number, value in enumerate(groups.values):
        selection = groups.selection if groups.by is None else groups.part(number)
        ids = np.flatnonzero(selection.uses.count)
        seen, ids = seen + len(ids), ids[metrics.best(selection.uses.count[ids], n)]
        ids = ids[lexicon.with_counts(selection.uses.count).by_frequency(ids)][:n]
        _require_few(len(table) + len(ids))
        uses = Uses(*(sums[ids] for sums in selection.uses))
        table += _rows(lexicon.words(ids), [value] * len(ids), uses, selection.sizes)
    if groups.by is None:
        table.notes.insert(0, f"{len(table):,} of {seen:,} words, in {int(groups.sizes.tokens[0]):,} tokens.")
    return table
