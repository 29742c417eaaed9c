"""A space's phrases beside its words. The basis lists them, and their rows are worked out when they are asked for."""

from dataclasses import replace

import numpy as np

from lexspace.numeric.arrays import Array, even_steps, joined, split_by_weight
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.spaces.scorers import Scorer
from lexspace.store import ngrams
from lexspace.store.rows import Rows, VectorRows
from lexspace.store.strings import Strings
from lexspace.text.words import tokeniser

_MOST_CONTEXTS = 2_000
_CONTEXTS_AT_ONCE = 1_000_000


def _rows(view: View, scorer: Scorer, scope: Scope) -> dict[str, Array]:
    """The rows of the phrases that the selection has often enough, with their counts and numbers in the basis."""
    from lexspace.query.occurrences import vectors
    from lexspace.query.occurrences.hits import windows_around

    phrases, tokens = scorer.space.basis["phrases"], view.state.documents.tokens
    everywhere, lengths = ngrams.everywhere(view.selection(scope).text.stretches), np.count_nonzero(phrases, axis=1)
    reach, numbers, counts, parts = vectors.reach_of(view, scorer.space), [], [], []
    for size in np.unique(lengths).tolist():
        own = np.flatnonzero(lengths == size)
        keys = ngrams.keys_of(phrases[own, :size].T)
        offsets, places = ngrams.places_of(tokens, everywhere, size, np.sort(keys))
        kept = np.flatnonzero(np.diff(offsets) >= scorer.space.min_count)
        numbers.append(own[np.argsort(keys)][kept])
        counts.append(uses := np.diff(offsets)[kept])
        for part in split_by_weight(uses.clip(max=_MOST_CONTEXTS), _CONTEXTS_AT_ONCE):
            sizes = uses[part].clip(max=_MOST_CONTEXTS)
            firsts = places[np.repeat(offsets[kept[part]], sizes) + even_steps(uses[part], sizes)]
            windows = windows_around(tokens, firsts, firsts + size - 1, reach, reach)
            parts.append(vectors.rows_for(view, scorer.space.name, windows, sizes))
    return {**Rows.join(parts).arrays(), "numbers": joined(numbers), "counts": joined(counts)}


def _spelt(words: list[str]) -> str:
    return ("" if all(map(tokeniser.has_unspaced, words)) else " ").join(words)


def _extended(view: View, scorer: Scorer, scope: Scope) -> Scorer:
    arrays = dict(view.lasting(scorer.space, view.selection(scope), "phrases", lambda: _rows(view, scorer, scope)))
    phrases = scorer.space.basis["phrases"][arrays.pop("numbers")]
    counts, lexicon = arrays.pop("counts"), scorer.lexicon
    if not len(phrases) or not len(scorer.rows):
        return scorer
    # The rows may be from a little earlier, but no phrase outlives one of its words.
    counts = np.minimum(counts, np.where(phrases > 0, lexicon.counts[phrases], counts[:, None]).min(axis=1))
    words, width = lexicon.words(phrases.ravel()), phrases.shape[1]
    spelt = [_spelt(list(filter(None, words[start : start + width]))) for start in range(0, len(words), width)]
    del arrays["moment"]
    rows = replace(VectorRows(**arrays), ids=(len(lexicon) + np.arange(len(counts))).astype(np.int32))
    return scorer.with_rows(Rows.join([scorer.rows, rows]), lexicon.extended(counts, Strings.of_list(spelt)))


def with_phrases(view: View, scope: Scope) -> Scorer:
    """The scorer for questions about words."""
    scorer = view.scorer(scope)
    if "phrases" not in scorer.space.basis:
        return scorer
    return view.remembered(
        ("phrases", scorer.space.id, scope.corpus, scope.where), lambda: _extended(view, scorer, scope)
    )
