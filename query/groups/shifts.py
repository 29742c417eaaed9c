"""The words whose use differs most between two corpora.

Each corpus is halved by document, and each half gives the word a vector under the shared basis, from its
contexts alone. The score is how much more the halves agree within a corpus than across the two. A rare
word's vectors are as noisy in one comparison as in the other, so rarity scores nothing.
"""

from collections.abc import Iterator

import numpy as np

from lexspace.errors import InputError, require_range
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, concatenated_ranges, mix
from lexspace.numeric.workers import Workers
from lexspace.query.groups import corpora
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Contrast
from lexspace.spaces.job import Job
from lexspace.spaces.registry import kind_of
from lexspace.store.postings import Stretches
from lexspace.store.selection import Selection
from lexspace.store.spaces import Space

_DEFAULT_COUNT = 20
_SAMPLE = 250
# A document is cut into stretches if it would otherwise be more than one part in this many of its corpus.
_LEAST_PARTS = 100
_HASHED_TOKENS = 12


def _halves(selection: Selection) -> Iterator[Stretches]:
    """Every other stretch, in an order that follows the text."""
    state, documents = selection.state, selection.state.documents
    rows = np.flatnonzero(selection.mask)
    sizes = documents.sizes(rows)
    length = int(sizes.sum()) // _LEAST_PARTS + 1
    parts = -(-sizes // length)
    starts = np.repeat(documents.starts[rows], parts) + length * concatenated_ranges(np.zeros_like(parts), parts)
    stops = np.minimum(starts + length, np.repeat(documents.starts[rows + 1], parts))
    keys = (stops - starts).astype(np.uint64)
    for step in range(_HASHED_TOKENS):
        keys = mix(keys + state.lexicon.hashes[documents.tokens[starts + (stops - starts) * step // _HASHED_TOKENS]])
    # Copies of a text go to one side, where they cannot pass for agreement.
    sides = np.unique(keys, return_inverse=True)[1] % 2
    return (Stretches.of(starts[sides == side], stops[sides == side]) for side in (0, 1))


def _usage(view: View, space: Space, scope: Scope, ids: Array) -> list[Array]:
    with Workers() as workers:
        texts = map(view.state.text, _halves(view.selection(scope)))
        return [kind_of(space).usage(Job(space, text, workers, None, view.prepared, _SAMPLE), ids) for text in texts]


def shifts(view: View, scope_a: Scope, scope_b: Scope, n: int, min_count: int | None) -> list[Contrast]:
    a, b = corpora.two_lexicons(view, scope_a, scope_b)
    scorer = view.vector_scorer(scope_a.whole(), "`query shifts`")
    if not scorer.counted:
        raise scorer.refusal("`query shifts`")
    ids = np.sort(scorer.ids[scorer.live])
    shared = np.minimum(a.counts, b.counts)[ids]
    # Small corpora have no word so common; then half the best that they have will do.
    least = min(_DEFAULT_COUNT, max(2, shared.max() // 2)) if min_count is None else min_count
    require_range("--min-count", least, 1, 2**62)
    ids = ids[shared >= least]

    def compute() -> dict[str, Array]:
        first, second = (_usage(view, scorer.space, scope, ids) for scope in (scope_a, scope_b))
        within = np.sqrt(metrics.inner(*first).clip(min=0) * metrics.inner(*second).clip(min=0))
        across = metrics.inner(first[0] + first[1], second[0] + second[1]) / 4
        measured = np.all([vectors.any(axis=1) for vectors in (*first, *second)], axis=0)
        return {"ids": ids, "scores": np.where(measured, within - across, -np.inf)}

    scores = np.full(len(a), -np.inf)
    if len(ids):
        smaller, larger = sorted((scope_a, scope_b), key=lambda scope: view.selection(scope).text.stretches.size)
        found = view.lasting(scorer.space, smaller, ("shifts", larger.corpus, least), compute)
        known = found["ids"] < len(scores)
        scores[found["ids"][known]] = found["scores"][known]
    scores = scores[ids]
    if not np.isfinite(scores).any():
        raise InputError(
            f"No word occurs {least} times in both corpora and in several documents of each. Ingest more text."
        )
    return corpora.contrasts(a, b, ids, scores, n)
