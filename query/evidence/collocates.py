"""The words that keep a pattern company."""

import numpy as np

from lexspace import limits
from lexspace.errors import UsageError, require_choice, require_range
from lexspace.numeric import association, metrics
from lexspace.numeric.arrays import Array, blocks, count_distinct
from lexspace.query.occurrences.finding import hits_of
from lexspace.query.occurrences.hits import Hits
from lexspace.query.options import Association, Scope
from lexspace.query.view import View
from lexspace.results import Collocate, Table
from lexspace.store.text import counted

# PMI is highest for whatever is rarest, so by default it leaves out the pairs seen least.
_LEAST_FOR_PMI = 5
_STEP_TOKENS = 500_000


def span_of(view: View, left: int | None, right: int | None) -> tuple[int, int]:
    """The index's window on each side that is not given."""
    left, right = (view.settings.window if side is None else side for side in (left, right))
    require_range("--left", left, 0, limits.WINDOW)
    require_range("--right", right, 0, limits.WINDOW)
    if not left + right:
        raise UsageError("--left and --right cannot both be 0.")
    return left, right


def _contexts(hits: Hits, left: int, right: int) -> tuple[Array, Array]:
    """The ids that stand within the span of the hits, and how often."""

    def around(block: slice) -> Array:
        windows = hits.take(block).windows(left, right)
        windows[:, left] = 0
        return windows.ravel()

    parts = blocks(len(hits), _STEP_TOKENS // (left + right))
    if len(parts) == 1:
        return count_distinct(around(parts[0]))
    totals = counted(map(around, parts), len(hits.state.lexicon))
    return np.flatnonzero(totals), totals[totals > 0]


def collocates(
    view: View, word: str, n: int, measure: Association, min_count: int | None, span: tuple[int, int], scope: Scope
) -> Table[Collocate]:
    require_choice("--measure", measure, Association)
    hits, lexicon = hits_of(view, word, scope), view.selection(scope).lexicon
    contexts, together = _contexts(hits, *span)
    # The table's units are pairs: each token stands in as many as there are places in a span.
    totals, pairs = lexicon.counts, together.sum()
    least = min(_LEAST_FOR_PMI, together.max(initial=0)) if measure == "pmi" else 1
    kept = together >= (least if min_count is None else min_count)
    # A word is no collocate of itself.
    kept &= ~np.isin(contexts, hits.state.documents.tokens[hits.firsts[hits.firsts == hits.lasts]])
    contexts, together = contexts[kept], together[kept]
    if measure == "logdice":
        scores = association.log_dice(together, len(hits), totals[contexts])
    else:
        formula = association.pmi if measure == "pmi" else association.log_likelihood
        scores = formula(together, pairs, sum(span) * totals[contexts], sum(span) * totals.sum())
    best = metrics.best(scores, n)
    rows = map(Collocate, lexicon.words(contexts[best]), together[best].tolist(), scores[best].tolist())
    return Table(sorted(rows, key=lambda row: (-row.score, row.word))[:n])
