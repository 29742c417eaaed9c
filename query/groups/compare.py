"""One pattern's use in each of some groups."""

from collections.abc import Sequence

import numpy as np

from lexspace.errors import counted
from lexspace.numeric import chance
from lexspace.numeric.arrays import Array, joined, offsets_of
from lexspace.query.groups import findings
from lexspace.query.occurrences import vectors
from lexspace.query.occurrences.finding import hits_of
from lexspace.query.occurrences.groups import Groups
from lexspace.query.occurrences.hits import Hits
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.query.words.phrases import with_phrases
from lexspace.results import Comparison, Table
from lexspace.spaces.scorers import BagScorer

# A baseline needs this many occurrences, or this share of those of the group that has most.
_BASELINE_COUNT, _BASELINE_SHARE = 30, 0.25
_MOST_DOCUMENTS = 100
_CONTEXTS_IN_ALL = 400_000


def _baseline(own: list[Hits], least: int) -> int | None:
    """The first group that has enough, and if it can be, in enough documents."""
    enough = max(least, min(_BASELINE_COUNT, _BASELINE_SHARE * max(map(len, own))))
    fit = [number for number, hits in enumerate(own) if len(hits) >= enough]
    testable = (number for number in fit if len(own[number].by_document()[0]) >= chance.LEAST_DOCUMENTS)
    return next(testable, fit[0] if fit else None)


def _p_values(view: View, scorer: BagScorer, own: list[Hits], baseline: int) -> Array:
    from lexspace.query.groups import contexts

    # A document that is in the baseline too is no evidence of a difference.
    shared = own[baseline].rows
    own = [hits if n == baseline else hits.take(~np.isin(hits.rows, shared)) for n, hits in enumerate(own)]
    spans = joined(hits.firsts for hits in own), joined(hits.lasts for hits in own)
    offsets, starts = offsets_of(np.array(list(map(len, own)))), view.state.documents.starts
    units = contexts.Contexts(view, scorer).units(offsets, spans, starts, _MOST_DOCUMENTS)
    p = contexts.differences(units, units, np.full(len(own), baseline), np.arange(len(own)))[1]
    p[baseline] = np.nan
    return p


def _notes(groups: Groups, rows: list[Comparison], name: str, least: int) -> list[str]:
    if (baseline := rows[0].baseline) is None:
        return [f"No group has {name!r} the {least} times that a vector needs."]
    others = [row for row in rows if row.group != baseline and row.similarity is not None]
    tested = [row.q for row in others if row.q is not None]
    shown = ("yes" if baseline else "no") if isinstance(baseline, bool) else baseline
    notes = [f"Similarity is to the group {shown} by {groups.by}."]
    if rows[0].group != baseline:
        notes[0] += f" Those before it have too little of {name!r}."
    if tested:
        passing = sum(q < chance.LEVEL for q in tested)
        notes.append(f"{passing:,} of {counted(len(tested), 'group')} tested pass as different, at q < {chance.LEVEL}.")
    if untested := len(others) - len(tested):
        notes.append(
            f"For {counted(untested, 'group')} there are too few documents to tell: "
            f"it takes {chance.LEAST_DOCUMENTS} that have {name!r} on each side."
        )
    return notes


def compare(view: View, word: str, named: Sequence[object], groups: Groups, n: int, scope: Scope) -> Table[Comparison]:
    scorer = view.counted_scorer(scope.whole(), "`query compare`")
    numbers = list(dict.fromkeys(map(groups.number_of, named))) or list(range(len(groups)))
    hits, least = hits_of(view, word, scope), scorer.space.min_count
    split = groups.split(hits)
    own = [split[number] for number in numbers]
    baseline, likeness, near = _baseline(own, least), np.full(len(own), np.nan), [list[str]() for _ in own]
    p = likeness.copy()
    if baseline is not None:
        enough = [place for place, part in enumerate(own) if len(part) >= least]
        reach = vectors.reach_of(view, scorer.space)
        most = min(vectors.ENOUGH_CONTEXTS, max(_CONTEXTS_IN_ALL // len(enough), 200))
        stand_ins = vectors.standing_in(
            view, scorer, [own[place].thinned(most).windows(reach, reach) for place in enough]
        )
        slots, barred, wider = np.arange(len(enough)), [hits.name, *hits.words()], with_phrases(view, scope.whole())
        likeness[enough] = stand_ins.similarities(np.full(len(enough), enough.index(baseline)), slots, None)
        assert isinstance(wider, BagScorer)
        for slot, place in enumerate(enough):
            if (point := stand_ins.point(slot)).any():
                near[place] = [item[1] for item in wider.top(wider.near(point, None), n, barred)]
        p[enough] = _p_values(view, scorer, [own[place] for place in enough], enough.index(baseline))
    values, base = [groups.values[number] for number in numbers], None if baseline is None else numbers[baseline]
    columns = zip(
        values, own, findings.known(likeness), near, findings.known(p), findings.known(chance.q_values(p)), strict=True
    )
    rows = [
        Comparison(value, len(part), similarity, words, value, None if base is None else groups.values[base], *tests)
        for value, part, similarity, words, *tests in columns
    ]
    return Table(rows, [*_notes(groups, rows, hits.name, least), *groups.notes()])
