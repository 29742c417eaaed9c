"""The words whose use differs most between two groups."""

import numpy as np

from lexspace.errors import InputError, require_range
from lexspace.numeric import chance
from lexspace.numeric.arrays import Array, concatenated_ranges, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.query.groups import findings
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Contrast, Table
from lexspace.spaces.scorers import BagScorer
from lexspace.store.selection import Selection

_DEFAULT_COUNT = 20
_MOST_DOCUMENTS = 64
# Where documents are too few, each group is cut into about this many stretches that stand in for them.
_STRETCHES = 100
_STEP_HITS = 100_000


def _measured(view: View, scorer: BagScorer, sides: tuple[Selection, Selection], ids: Array) -> dict[str, Array]:
    from lexspace.query.groups import contexts

    table, edges = contexts.Contexts(view, scorer), view.state.documents.starts
    are_few = findings.too_few(*sides)
    if are_few:
        step = min(side.text.stretches.size for side in sides) // _STRETCHES + 1
        rows = np.flatnonzero(sides[0].mask | sides[1].mask)
        parts = view.state.documents.sizes(rows) // step + 1
        edges = np.union1d(edges, np.repeat(edges[rows], parts) + step * concatenated_ranges(0 * parts, parts))

    def measure(part: slice) -> tuple[Array, Array]:
        found = (side.text.occurrences(ids[part]) for side in sides)
        a, b = (table.units(starts, (places, places), edges, _MOST_DOCUMENTS) for starts, places in found)
        return contexts.differences(a, b, *[np.arange(len(ids[part]))] * 2)

    counts = view.state.lexicon.counts[ids]
    with Workers() as workers:
        workers.limit_blas()
        parts = split_by_weight(counts.clip(max=8 * _MOST_DOCUMENTS) + counts // 20, _STEP_HITS)
        scores, p = map(np.concatenate, zip(*workers.map(measure, parts), strict=True))
    return {"ids": ids, "scores": scores, "p": np.full_like(p, np.nan) if are_few else p}


def shifts(
    view: View, scope: Scope, sides: tuple[Selection, Selection], n: int, min_count: int | None
) -> Table[Contrast]:
    scorer = view.counted_scorer(scope.whole(), "`query shifts`")
    a, b = (side.lexicon for side in sides)
    ids = np.sort(scorer.ids[scorer.live])
    shared = np.minimum(a.counts, b.counts)[ids]
    # Small groups have no word so common; then half the best that they have will do.
    least = min(_DEFAULT_COUNT, max(2, shared.max() // 2)) if min_count is None else min_count
    require_range("--min-count", least, 1, 2**62)
    ids = ids[shared >= least]
    scores, p = np.full((2, len(a)), np.nan)
    if len(ids):
        smaller, larger = sorted(sides, key=lambda side: (side.text.stretches.size, str(side.key)))
        name = ("shifts", larger.key, int(least))
        found = view.lasting(scorer.space, smaller, name, lambda: _measured(view, scorer, (smaller, larger), ids))
        is_known = found["ids"] < len(scores)
        scores[found["ids"][is_known]], p[found["ids"][is_known]] = found["scores"][is_known], found["p"][is_known]
    scores, p = scores[ids], p[ids]
    if np.isnan(scores).all():
        raise InputError(
            f"No word occurs {least} times in both groups and in several documents of each. Ingest more text."
        )
    q = chance.q_values(p)
    best = findings.ranked(a, ids, np.nan_to_num(scores, nan=-np.inf), q, n)
    counts = (lexicon.counts[ids[best]].tolist() for lexicon in (a, b))
    rows = map(
        Contrast, a.words(ids[best]), scores[best].tolist(), *counts, findings.known(p[best]), findings.known(q[best])
    )
    return Table(rows, [findings.too_few(*sides) or findings.verdict(q, "shift", *sides)])
