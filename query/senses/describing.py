"""Senses as a reader sees them: their shares in each group, their telling words, and some lines."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lexspace.numeric import chance
from lexspace.numeric.arrays import Array
from lexspace.numeric.association import log_likelihood
from lexspace.numeric.chance import Sizes, Uses
from lexspace.query.evidence import citing
from lexspace.query.groups.findings import NO_INTERVAL, known
from lexspace.query.occurrences.groups import Groups
from lexspace.query.occurrences.hits import Hits
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import Names, Scope
from lexspace.query.senses import induction
from lexspace.query.senses.induction import Model
from lexspace.query.senses.sense_model import REACH
from lexspace.query.view import View
from lexspace.results import Sense, Table
from lexspace.store.lexicon import Lexicon

_TELLING_WORDS, _EXAMPLES, _EXAMPLE_WIDTH = 10, 3, 70


def _telling_words(lexicon: Lexicon, model: Model, sense: int) -> list[str]:
    """By log-likelihood against the corpus, among the words that lean to this sense."""
    windows = np.sort(model.windows, axis=1)
    windows[:, 1:] *= windows[:, 1:] != windows[:, :-1]
    inside = model.labels == sense
    ids, uses = np.unique(windows[inside], return_counts=True)
    kept = (ids > 0) & ~np.isin(ids, model.windows[:, REACH])
    ids, uses = ids[kept], uses[kept]
    everywhere = np.bincount(windows.ravel())[ids]
    scores = (
        log_likelihood(uses, uses.sum(), lexicon.counts[ids].clip(min=uses), lexicon.counts.sum() + uses.sum())
        * (uses / everywhere) ** 2
    )
    scores[uses / everywhere < inside.mean()] = -np.inf
    best = sorted(zip((-scores).tolist(), lexicon.words(ids), strict=True))[:_TELLING_WORDS]
    return [word for score, word in best if score < np.inf]


def _examples(surest: Hits, show: Names) -> tuple[list[str], list[dict[str, Any]]]:
    state, lines = surest.state, dict[str, int]()
    for first, last, row in zip(surest.firsts.tolist(), surest.lasts.tolist(), surest.rows.tolist(), strict=True):
        if len(lines) < _EXAMPLES:
            lines.setdefault("".join(citing.line(state, first, last, _EXAMPLE_WIDTH)), row)
    sources = [citing.source_of(state, row) for row in lines.values()]
    metas = citing.shown_fields(state, [source["meta"] for source in sources], show)
    return list(lines), [{**source, "meta": meta} for source, meta in zip(sources, metas, strict=True)]


def _interval(sample: Hits, inside: Array) -> list[float | None]:
    """Of a sense's share. Here a document's length is the number of its hits."""
    _, owners, lengths = np.unique(sample.rows, return_inverse=True, return_counts=True)
    labels = np.zeros(len(lengths), int)
    uses = Uses.of(np.bincount(owners, inside), lengths, labels, 1)
    return known(np.concatenate(chance.interval(uses, Sizes.of(lengths, labels, 1))))


def _rows(
    model: Model, words: dict[int, list[str]], sample: Hits, total: int, group: Any, show: Names
) -> Iterator[Sense]:
    labels, scores = model.label(sample.windows(REACH, REACH))
    labels = model.labels if sample.firsts is model.firsts else labels
    # The surest contexts; among them the sample's own order, which is as good as random.
    order = np.argsort(-scores.round(2), kind="stable")
    for sense, telling in words.items():
        share = float((labels == sense).mean())
        examples, sources = _examples(sample.take(order[labels[order] == sense][: 2 * _EXAMPLES]), show)
        low, high = _interval(sample, labels == sense)
        yield Sense(f"{model.word}#{sense}", share, round(share * total), telling, examples, sources, group, low, high)


def describe(view: View, word: str, scope: Scope, n: int | None, by: str | None, show: Names) -> Table[Sense]:
    """One set of senses serves all groups."""
    hits, lexicon = Pattern(view, word).some_hits(scope), view.selection(scope).lexicon
    model = induction.model_of(view, hits, scope)
    words = {sense: _telling_words(lexicon, model, sense) for sense in model.numbers.tolist()[:n]}
    if by is None:
        return Table(_rows(model, words, Hits(view.state, hits.name, model.firsts, model.lasts), len(hits), None, show))
    groups = Groups.of(view, scope, by)
    table = Table[Sense]([], groups.notes())
    for value, own in zip(groups.values, groups.split(hits), strict=True):
        if len(own):
            table += _rows(model, words, own.sample(induction.most_contexts(scope)), len(own), value, show)
    if any(row.low is None for row in table):
        table.notes.append(NO_INTERVAL)
    return table
