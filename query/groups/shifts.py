"""The words whose use differs most between two corpora.

Each corpus is halved by document, and each half gives the word a vector under the shared basis, from its
contexts alone. The score is how much more the halves agree within a corpus than across the two. A rare
word's vectors are as noisy in one comparison as in the other, so rarity scores nothing.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lexspace.errors import InputError, require_range
from lexspace.numeric import metrics
from lexspace.numeric.arrays import Array, mix, offsets_of
from lexspace.query.groups import corpora
from lexspace.query.results import Contrast
from lexspace.query.view import View
from lexspace.spaces.base import text_of
from lexspace.spaces.registry import kind_named
from lexspace.spaces.scorers import VectorSpace
from lexspace.store.files import FileRecord
from lexspace.store.passages import Tokens

_DEFAULT_COUNT = 20
_SAMPLE = 250
# A document is cut into stretches if it would otherwise be more than one part in this many of its corpus.
_LEAST_PARTS = 100


def _half(tokens: Tokens, records: list[FileRecord], side: int) -> Tokens:
    """Every other stretch, in an order that follows the files' content."""
    stretch = sum(record.passages for record in records) // _LEAST_PARTS + 1
    digests = np.array([int(record.digest[:15] or "0", 16) for record in records])
    starts = tokens.document_starts()
    within = np.arange(len(tokens.file)) - np.repeat(starts, np.diff(starts, append=len(tokens.file)))
    keys = mix(
        digests[np.searchsorted([record.id for record in records], tokens.file)]
        + (tokens.document << 24)
        + within // stretch
    )
    parts = np.unique(keys, return_inverse=True)[1]
    rows = np.flatnonzero(parts % 2 == side)
    sizes = np.diff(tokens.offsets)[rows]
    ids = tokens.ids[np.repeat(parts % 2 == side, np.diff(tokens.offsets))]
    return Tokens(tokens.file[rows], tokens.number[rows], parts[rows], offsets_of(sizes), ids)


def _halves(view: View, space: VectorSpace, corpus: str, ids: Array) -> Iterator[Array]:
    records = view.files(corpus)

    def chunks(side: int) -> Iterator[Tokens]:
        return (_half(tokens, records, side) for tokens in view.tokens(records))

    with view.job(space.held, corpus) as job:
        for side in (0, 1):
            yield kind_named(space.space.kind).usage(
                replace(job, text=text_of(partial(chunks, side), job.workers), sample=_SAMPLE), ids
            )


def shifts(view: View, corpus_a: str, corpus_b: str, n: int, min_count: int | None, name: str | None) -> list[Contrast]:
    a, b = corpora.two_lexicons(view, corpus_a, corpus_b)
    space = view.vector_space(name, None, "`query shifts`")
    if not space.counted:
        raise space.refusal("`query shifts`")
    ids = np.sort(space.ids[space.live])
    shared = np.minimum(a.counts, b.counts)[ids]
    # Small corpora have no word so common; then half the best that they have will do.
    least = min(_DEFAULT_COUNT, max(2, shared.max() // 2)) if min_count is None else min_count
    require_range("--min-count", least, 1, 2**62)
    ids = ids[shared >= least]

    def compute() -> dict[str, Array]:
        first, second = (list(_halves(view, space, corpus, ids)) for corpus in (corpus_a, corpus_b))
        within = np.sqrt(metrics.inner(*first).clip(min=0) * metrics.inner(*second).clip(min=0))
        across = metrics.inner(first[0] + first[1], second[0] + second[1]) / 4
        measured = np.all([vectors.any(axis=1) for vectors in (*first, *second)], axis=0)
        return {"scores": np.where(measured, within - across, -np.inf)}

    scores = (
        view.published.derived(("shifts", space.space.id, sorted((corpus_a, corpus_b)), least), compute)["scores"]
        if len(ids)
        else ids
    )
    if not np.isfinite(scores).any():
        raise InputError(
            f"No word occurs {least} times in both corpora and in several documents of each. Ingest more text."
        )
    return corpora.contrasts(a, b, ids, scores, n)
