"""The words that keep a word company."""

import numpy as np

from lexspace.errors import require_choice
from lexspace.numeric import association, metrics
from lexspace.numeric.arrays import Array, blocks, count_distinct
from lexspace.query.options import Association, Scope
from lexspace.query.view import View
from lexspace.results import Collocate
from lexspace.store.text import counted, windows_at

# PMI is highest for whatever is rarest, so by default it leaves out the pairs seen least.
_LEAST_FOR_PMI = 5
_STEP_TOKENS = 500_000


def _contexts(view: View, places: Array) -> tuple[Array, Array]:
    """The ids that stand within the window of these places, and how often."""
    tokens, window = view.state.documents.tokens, view.settings.window

    def around(block: slice) -> Array:
        windows = windows_at(tokens, places[block], window, window)
        windows[:, window] = 0
        return windows.ravel()

    parts = blocks(len(places), _STEP_TOKENS // (2 * window))
    if len(parts) == 1:
        return count_distinct(around(parts[0]))
    totals = counted(map(around, parts), len(view.state.lexicon))
    return np.flatnonzero(totals), totals[totals > 0]


def collocates(
    view: View, word: str, n: int, measure: Association, min_count: int | None, scope: Scope
) -> list[Collocate]:
    require_choice("--measure", measure, Association)
    target, lexicon = view.word_id(word, scope), view.selection(scope).lexicon
    contexts, together = _contexts(view, view.places(target, scope))
    # The table's units are pairs: each token stands in as many as there are places in a window.
    totals, span, pairs = lexicon.counts, 2 * view.settings.window, together.sum()
    least = min(_LEAST_FOR_PMI, together.max(initial=0)) if measure == "pmi" else 1
    kept = (together >= (least if min_count is None else min_count)) & (contexts != target)
    contexts, together = contexts[kept], together[kept]
    if measure == "logdice":
        scores = association.log_dice(together, totals[target], totals[contexts])
    else:
        formula = association.pmi if measure == "pmi" else association.log_likelihood
        scores = formula(together, pairs, span * totals[contexts], span * totals.sum())
    best = metrics.best(scores, n)
    rows = map(Collocate, lexicon.words(contexts[best]), together[best].tolist(), scores[best].tolist())
    return sorted(rows, key=lambda row: (-row.score, row.word))[:n]
