"""The words that keep a word company."""

from lexspace.errors import require_choice
from lexspace.numeric import association, metrics
from lexspace.query.options import Association
from lexspace.query.results import Collocate
from lexspace.query.view import View
from lexspace.store import counts, settings

# PMI is highest for whatever is rarest, so by default it leaves out the pairs seen least.
_LEAST_FOR_PMI = 5


def collocates(
    view: View, word: str, n: int, measure: Association, min_count: int | None, corpus: str | None
) -> list[Collocate]:
    require_choice("--measure", measure, Association)
    target, number = view.word_id(word, corpus), view.corpus_id(corpus)
    with view.database.read() as session:
        totals = counts.load_tally(session, settings.load(session).next_word, number).counts
        contexts, together = counts.contexts_of(session, target, number)
        # The table's units are pairs: each token stands in as many as there are places in a window.
        span, pairs = 2 * view.settings.window, together.sum()
        least = min(_LEAST_FOR_PMI, together.max(initial=0)) if measure == "pmi" else 1
        kept = (together >= (least if min_count is None else min_count)) & (contexts != target)
        contexts, together = contexts[kept], together[kept]
        if measure == "logdice":
            scores = association.log_dice(together, totals[target], totals[contexts])
        else:
            formula = association.pmi if measure == "pmi" else association.log_likelihood
            scores = formula(together, pairs, span * totals[contexts], span * totals.sum())
        best = metrics.best(scores, n)
        rows = map(Collocate, counts.spell(session, contexts[best]), together[best].tolist(), scores[best].tolist())
    return sorted(rows, key=lambda row: (-row.score, row.word))[:n]
