"""The rows of so many words that occur most."""

from functools import partial

import numpy as np

from lexspace import limits
from lexspace.errors import UsageError, require_choice, require_range
from lexspace.numeric import metrics
from lexspace.numeric.arrays import blocks, concatenated_ranges
from lexspace.query.occurrences.finding import hits_of
from lexspace.query.options import NgramOrder, Scope
from lexspace.query.view import View
from lexspace.results import Ngram, Table
from lexspace.store import ngrams as counting

# PMI is highest for whatever is rarest.
_LEAST_FOR_SCORE = 5
_STEP = 500_000


def _holding(view: View, containing: str, size: int, scope: Scope) -> tuple[counting.Starts, int]:
    """The starts of the rows that hold a whole hit, and their number."""
    hits = hits_of(view, containing, scope)
    ways = (size - (hits.lasts - hits.firsts)).clip(min=0)
    if not ways.any():
        raise UsageError(f"{containing!r} is longer than --size {size}.")
    starts = np.unique(concatenated_ranges(hits.lasts - size + 1, ways))
    return partial(map, starts.__getitem__, blocks(len(starts), _STEP)), len(starts)


def ngrams(
    view: View, scope: Scope, size: int, containing: str | None, n: int, min_count: int | None, sort: NgramOrder
) -> Table[Ngram]:
    require_range("--size", size, 1, limits.NGRAM_WORDS)
    require_choice("--sort", sort, NgramOrder)
    view.require_text()
    selection, documents = view.filled(scope), view.state.documents
    least = (_LEAST_FOR_SCORE if sort == "score" else 1) if min_count is None else min_count
    require_range("--min-count", least, 1, 2**62)
    starts, total = counting.everywhere(selection.text.stretches), selection.text.stretches.size
    if containing is not None:
        starts, total = _holding(view, containing, size, scope)
    # Most rows occur once, and are only needed if the others are too few.
    keys, counts = counting.count(documents.tokens, starts, size, max(least, 2), total)
    if least == 1 and (len(keys) < n or sort == "score"):
        keys, counts = counting.count(documents.tokens, starts, size, 1, total)
    chosen = metrics.best(counts, n) if sort == "count" else np.arange(len(keys))
    offsets, places = counting.places_of(documents.tokens, starts, size, keys[chosen])
    ids = counting.words_at(documents.tokens, places[offsets[:-1]], size)
    counts, lexicon = counts[chosen], selection.lexicon
    scores = np.log2(counts / lexicon.counts.sum()) - np.log2(lexicon.shares(ids)).sum(axis=1)
    opens = np.diff(documents.rows_at(places), prepend=-1) != 0
    opens[offsets[:-1]] = True
    holders = np.diff(np.append(0, np.cumsum(opens))[offsets])
    merits = counts if sort == "count" else scores
    best = metrics.best(merits, n)
    # Ties go by their words' spelling, with no text made for the many that are not shown.
    distinct, codes = np.unique(ids[best], return_inverse=True)
    ranks = np.argsort(lexicon.alphabetical(distinct))[codes].reshape(-1, size)
    best = best[np.lexsort((*ranks.T[::-1], -merits[best]))][:n]
    words = [" ".join(lexicon.words(row)) for row in ids[best]]
    return Table(map(Ngram, words, counts[best].tolist(), holders[best].tolist(), scores[best].tolist()))
