"""Documents as bags of words: how often each holds each slot of a space."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, narrowed, offsets_of
from lexspace.query.evidence.occurrences import document_offsets
from lexspace.query.view import View
from lexspace.spaces.scorers import WordSpace


def _keys(sizes: Array, slots: Array, first_row: int) -> tuple[Array, Array]:
    keys = np.repeat(np.arange(first_row, first_row + len(sizes)) << 32, sizes) | slots
    return np.unique(keys[slots >= 0], return_counts=True)


def _matrix(parts: Iterable[tuple[Array, Array]], height: int) -> SparseRows:
    keys, counts = map(np.concatenate, zip((np.zeros(0, np.int64),) * 2, *parts, strict=True))
    if (np.diff(keys) <= 0).any():
        # A long document ran on from one chunk into the next.
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        keys, counts = keys[order][firsts], np.add.reduceat(counts[order], firsts)
    return SparseRows(offsets_of(np.bincount(keys >> 32, minlength=height)), keys.astype(np.int32), narrowed(counts))


def bags_of(sizes: Array, slots: Array) -> SparseRows:
    """From the documents' tokens end to end, as slots or -1."""
    return _matrix([_keys(sizes, slots, 0)], len(sizes))


class StoredBags(NamedTuple):
    """Every stored document: its file, its number, its first passage and its bag."""

    file: Array
    document: Array
    passage: Array
    counts: SparseRows


def stored_bags(view: View, space: WordSpace, corpus: str | None) -> StoredBags:
    def compute() -> dict[str, Array]:
        slots = view.slots_by_id(space).astype(np.int32)
        heads, parts, height, previous = [np.zeros((3, 0), np.int64)], [], 0, None
        for tokens in view.tokens(view.files(corpus)):
            continued = int((tokens.file[0], tokens.document[0]) == previous)
            parts.append(_keys(np.diff(document_offsets(tokens)), slots.take(tokens.ids), height - continued))
            heads.append(
                np.stack([tokens.file, tokens.document, tokens.number])[:, tokens.document_starts()[continued:]]
            )
            height, previous = height + heads[-1].shape[1], (tokens.file[-1], tokens.document[-1])
        return {"heads": np.hstack(heads), **_matrix(parts, height)._asdict()}

    key = ("bags", space.space.id, space.corpus, view.corpus_id(corpus))
    arrays = view.remembered(key, lambda: view.published.derived(key, compute))
    file, document, passage = arrays["heads"]
    return StoredBags(file, document, passage, SparseRows(*(arrays[name] for name in SparseRows._fields)))
