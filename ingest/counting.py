"""What a change to the documents does to the counts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace import limits
from lexspace.ingest.change import Change
from lexspace.ingest.pairs import count_pairs
from lexspace.numeric.arrays import Array, firsts_of_runs, joined
from lexspace.numeric.workers import Workers
from lexspace.store.commits import CorpusCounts, TextWrite
from lexspace.store.documents import Documents
from lexspace.store.draft import Draft
from lexspace.store.parses import Parses
from lexspace.store.postings import Stretches
from lexspace.store.text import Text
from lexspace.store.vocabulary import Tally

if TYPE_CHECKING:
    import pyarrow as pa

# The view `cooccurrences` adds up the changes before it gives a row. Past this share of the pairs, and this many,
# the pairs are counted afresh instead.
_MOST_CHANGED_SHARE, _LEAST_CHANGES = 1 / 8, 1_000_000
# About how many distinct pairs a token of a small change has, at most.
_PAIRS_A_TOKEN = 6


class _Side(NamedTuple):
    """The documents that are added, or those that are removed, and the stretch of each that is to be counted."""

    sign: int
    rows: Array
    starts: Array
    stops: Array

    @staticmethod
    def of(sign: int, rows: Array, documents: Documents) -> _Side:
        return _Side(sign, rows, documents.starts[rows], documents.starts[rows + 1])

    def stretches(self, chosen: Array | slice = slice(None)) -> Stretches:
        return Stretches.of(self.starts[chosen], self.stops[chosen])


class Counted(NamedTuple):
    """`texts` are what is added and what is removed, each with its sign, and `touched` the words in either."""

    write: TextWrite
    texts: list[tuple[Text, int]]
    touched: Array


def _alike(first: Array, second: Array) -> int:
    """How many tokens at the start of two texts are the same."""
    size = min(len(first), len(second))
    differing = first[:size] != second[:size]
    return int(differing.argmax()) if differing.any() else size


def _trim(documents: Documents, removed: _Side, added: _Side, successors: list[tuple[int, int]]) -> None:
    """An occurrence that has the same window in both versions of a document needs no counting in either."""
    pairs = np.array(successors, np.int64).reshape(-1, 2)
    pairs = pairs[documents.corpus[pairs[:, 0]] == documents.corpus[pairs[:, 1]]]
    places = zip(
        removed.rows.searchsorted(pairs[:, 0]).tolist(), added.rows.searchsorted(pairs[:, 1]).tolist(), strict=True
    )
    for (old, new), (old_place, new_place) in zip(pairs.tolist(), places, strict=True):
        before, after = documents.tokens_of(old), documents.tokens_of(new)
        head = _alike(before, after)
        if head == len(before) == len(after):
            head, tail = head + 1, 0
        else:
            tail = _alike(before[head:][::-1], after[head:][::-1])
            head, tail = max(0, head - limits.WINDOW), max(0, tail - limits.WINDOW)
        for side, place in ((removed, old_place), (added, new_place)):
            side.starts[place] += head
            side.stops[place] -= tail


def _by_corpus(corpora: Array) -> Iterator[tuple[int, Array]]:
    order = np.argsort(corpora, kind="stable")
    firsts = firsts_of_runs(corpora[order])
    return zip(corpora[order][firsts].tolist(), np.split(order, firsts[1:]) if len(order) else (), strict=True)


def _tally(draft: Draft, text: Text, rows: Array, sign: int) -> Tally:
    words = np.flatnonzero(text.lexicon.counts)
    counts = text.lexicon.counts[words]
    lemmas, uses = Parses(draft.documents, draft.outline.relations, rows).lemma_counts()
    return Tally.total(
        [Tally(words, sign * counts, 0 * counts, counts), Tally(lemmas, 0 * uses, sign * uses, 0 * uses)]
    )


def _tables(draft: Draft, stretches: Stretches, sign: int, workers: Workers) -> Iterator[pa.Table]:
    """Counted only as they are written, so that no more than a few blocks are ever held."""
    scale = draft.settings.weight_scale
    yield from workers.map(lambda pairs: pairs.table(sign, scale), count_pairs(draft.text(stretches), workers))


def _recounted(draft: Draft, changed: dict[int, int], were_empty: set[int], *, may_merge: bool) -> set[int]:
    """The corpora whose pairs are stored anew. `changed` has the tokens that are counted in each."""
    corpora = draft.outline.corpora.values()
    whole = {corpus.id for corpus in corpora if corpus.id in changed and (corpus.id in were_empty or not corpus.tokens)}
    others = [corpus for corpus in corpora if corpus.id not in whole]
    pending = sum(corpus.pair_changes + _PAIRS_A_TOKEN * changed.get(corpus.id, 0) for corpus in others)
    if may_merge and pending > max(_LEAST_CHANGES, _MOST_CHANGED_SHARE * sum(corpus.pairs for corpus in corpora)):
        whole |= {corpus.id for corpus in others if corpus.pair_changes or corpus.id in changed}
    return whole


def count(draft: Draft, first_new: int, change: Change, workers: Workers, *, is_last: bool) -> Counted:
    """Apply the change to the draft's documents and words, and work out what the file is to be told."""
    withdrawn, gone = joined(change.withdrawn), np.sort(joined(change.removed))
    renumbered = np.array(change.renumbered, np.int64).reshape(-1, 3)
    if len(renumbered):
        draft.renumber(renumbered[:, 0], renumbered[:, 1:])
    draft.kill(np.concatenate([withdrawn, gone]))
    documents, corpora = draft.documents, {corpus.id: corpus for corpus in draft.outline.corpora.values()}
    added = _Side.of(1, np.setdiff1d(np.arange(first_new, len(documents)), withdrawn, assume_unique=True), documents)
    removed = _Side.of(-1, gone, documents)
    _trim(documents, removed, added, change.successors)

    were_empty = {number for number, corpus in corpora.items() if not corpus.tokens}
    parts: dict[int, list[tuple[Stretches, int, Tally]]] = {}
    for side in (added, removed):
        for number, chosen in _by_corpus(documents.corpus[side.rows]):
            rows, stretches = side.rows[chosen], side.stretches(chosen)
            corpora[number].documents += side.sign * len(rows)
            corpora[number].tokens += side.sign * int(documents.sizes(rows).sum())
            tally = _tally(draft, draft.text(stretches), rows, side.sign)
            parts.setdefault(number, []).append((stretches, side.sign, tally))
    tallies = {number: Tally.total(tally for _, _, tally in own) for number, own in parts.items()}
    total = Tally.total(tallies.values())
    counts, lemmas = draft.vocabulary.counts[total.words], draft.vocabulary.lemmas[total.words]
    was_used, is_used = (counts > 0) | (lemmas > 0), (counts + total.counts > 0) | (lemmas + total.lemmas > 0)
    draft.add_tally(total)
    draft.settings.churn += int(total.churn.sum())

    changed = {number: int(tally.churn.sum()) for number, tally in tallies.items()}
    whole = _recounted(draft, changed, were_empty, may_merge=is_last)
    stored = []
    for number in sorted(whole | parts.keys()):
        own = [(stretches, sign) for stretches, sign, _ in parts.get(number, ())]
        if number in whole and number not in were_empty:
            own = [(documents.stretches_where(documents.live & (documents.corpus == number)), 1)]
        tables = chain(*(_tables(draft, stretches, sign, workers) for stretches, sign in own))
        stored.append(CorpusCounts(number, tallies.get(number, Tally.total([])), tables, number in whole))
    words = total.words[is_used & ~was_used], total.words[was_used & ~is_used]
    write = TextWrite(added.rows, gone, renumbered[:, 0], *words, stored)
    texts = [(draft.text(stretches), side.sign) for side in (added, removed) if (stretches := side.stretches()).size]
    return Counted(write, texts, total.words)
