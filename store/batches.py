"""Appending documents to the cache."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, blocks
from lexspace.store import documents
from lexspace.store.documents import PREFIX, Arcs
from lexspace.store.shelf import Shelf
from lexspace.store.strings import Strings

# Small enough to decompress for one line of a concordance, and large enough to compress well.
_BLOCK_BYTES = 16_384
_BLOCKS_AT_ONCE = 64


class Labels(NamedTuple):
    """The documents that end in a batch. `passage_ends` and `arc_ends` count from the batch's start."""

    key: Array
    corpus: Array
    file: Array
    number: Array
    passage: Array
    passage_ends: Array
    arc_ends: Array
    ids: Strings
    metas: Strings


class Batch(NamedTuple):
    """Passage i has the tokens `ids[offsets[i]:offsets[i + 1]]`. A long document may run on into the next batch."""

    texts: Strings
    offsets: Array
    ids: Array
    arcs: Arcs
    labels: Labels


def start(shelf: Shelf) -> None:
    """Put no documents on an empty shelf."""
    first: dict[str, Array] = {
        "tokens": np.zeros(1, np.int32),
        "starts": np.ones(1, np.int64),
        "bounds": np.zeros((1, 5), np.int64),
        "owners": np.zeros((0, 2), np.int32),
        "numbers": np.zeros((0, 2), np.int64),
        "passages": np.zeros((0, 3), np.int64),
        "blocks": np.zeros((1, 2), np.int64),
        "arcs": np.zeros((0, 4), np.int32),
        "dead": np.zeros(0, np.int64),
        **dict.fromkeys(("ids", "metas", "text"), np.zeros(0, np.uint8)),
    }
    for name, array in first.items():
        shelf.extend(PREFIX + name, array)


def _compressed(text: Array, mapper: Callable[..., Iterator[Any]]) -> tuple[Array, Array]:
    """The blocks end to end, and where each one ends, before compression and after it."""
    parts = blocks(len(text), _BLOCK_BYTES)
    groups = (parts[group] for group in blocks(len(parts), _BLOCKS_AT_ONCE))
    found = mapper(lambda group: [documents.compress(text[part].data) for part in group], groups)
    packed = [block for group in found for block in group]
    ends = np.stack([[part.stop for part in parts], np.cumsum(list(map(len, packed)))], axis=1)
    return np.frombuffer(b"".join(packed), np.uint8), ends.astype(np.int64)


def append(shelf: Shelf, batch: Batch, mapper: Callable[..., Iterator[Any]] = map) -> None:
    labels = batch.labels
    held = {name: len(shelf[PREFIX + name]) for name in ("tokens", "passages", "ids", "metas", "arcs")}
    last_block = shelf[PREFIX + "blocks"][-1]
    text, block_ends = _compressed(batch.texts.data, mapper)
    token_ends = batch.offsets[labels.passage_ends]
    # Each document that has ended puts its closing 0 before the passages that follow.
    closed = labels.passage_ends.searchsorted(np.arange(len(batch.texts)), "right")
    text_offsets = last_block[0] + batch.texts.offsets
    bounds = [
        labels.key,
        held["passages"] + labels.passage_ends,
        held["ids"] + labels.ids.offsets[1:],
        held["metas"] + labels.metas.offsets[1:],
        held["arcs"] + labels.arc_ends,
    ]
    passages = [held["tokens"] + batch.offsets[:-1] + closed, text_offsets[:-1], text_offsets[1:]]
    arrays = {
        "tokens": np.insert(batch.ids, token_ends, 0),
        "starts": held["tokens"] + token_ends + np.arange(1, len(token_ends) + 1),
        "bounds": np.stack(bounds, axis=1),
        "owners": np.stack([labels.corpus, labels.file], axis=1),
        "numbers": np.stack([labels.number, labels.passage], axis=1),
        "passages": np.stack(passages, axis=1),
        "blocks": last_block + block_ends,
        "text": text,
        "ids": labels.ids.data,
        "metas": labels.metas.data,
        "arcs": np.stack(batch.arcs, axis=1),
    }
    for name, array in arrays.items():
        shelf.extend(PREFIX + name, array)


def renumber(shelf: Shelf, rows: Array, numbers: Array) -> None:
    """`numbers` has a row for each document: its number, and the passages before it in its file."""
    changed = shelf[PREFIX + "numbers"].copy()
    changed[rows] = numbers
    shelf.drop(PREFIX + "numbers")
    shelf.extend(PREFIX + "numbers", changed)
