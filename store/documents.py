"""The stored documents in the cache: their tokens, compressed text, labels and parses, in arrays that only grow.

A document is known here by its row. It never changes, but for its number; a removed one is only listed as dead.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges
from lexspace.store.postings import Stretches
from lexspace.store.shelf import Shelf
from lexspace.store.strings import Strings
from lexspace.text import fields

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PREFIX = "documents/"
# The columns of `bounds`, whose row i + 1 has document i's key and where each of its parts ends.
KEY, PASSAGES, ID, META, ARCS = range(5)
# Between a document's fields and the list of those that are dates. JSON never holds it.
DATES_MARK = "\n"


class Arcs(NamedTuple):
    """One item a parsed word: its lemma's id, how far on its head stands, its relation, and its form's mark."""

    lemma: Array
    head: Array
    relation: Array
    form: Array


def compress(data: memoryview) -> bytes:
    return zstd.compress(data, 1)


class Documents:
    def __init__(self, shelf: Shelf) -> None:
        arrays: Mapping[str, Array] = shelf.group(PREFIX)
        # Word ids, with a 0 at the start and after each document.
        self.tokens = arrays["tokens"]
        # Document i and its closing 0 lie from `starts[i]` up to `starts[i + 1]`.
        self.starts = arrays["starts"]
        self.bounds = arrays["bounds"]
        self.keys = self.bounds[1:, KEY]
        # File 0 stands for none. `passage` counts those before the document in its file.
        self.corpus, self.file = arrays["owners"].T
        self.number, self.passage = arrays["numbers"].T
        self.ids = Strings(self.bounds[:, ID], arrays["ids"])
        self.metas = Strings(self.bounds[:, META], arrays["metas"])
        # Each passage's first token, and where its text starts and stops.
        self.passage_tokens, self._text_starts, self._text_stops = arrays["passages"].T
        # Where each block of text starts, before compression and after it.
        self._block_starts, self._block_places = arrays["blocks"].T
        self._text = arrays["text"]
        self.arcs = Arcs(*arrays["arcs"].T)
        self.dead = arrays["dead"]

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def live(self) -> Array:
        live = np.ones(len(self), bool)
        live[self.dead] = False
        return live

    def sizes(self, rows: Array) -> Array:
        return np.asarray(self.starts[rows + 1] - self.starts[rows] - 1)

    def is_parsed(self, row: int) -> bool:
        return bool(self.bounds[row + 1, ARCS] > self.bounds[row, ARCS])

    def rows_by_file(self, files: list[int]) -> dict[int, Array]:
        """The live rows of each of these files, rising."""
        rows = np.flatnonzero(np.isin(self.file, files) & self.live) if files else np.zeros(0, np.int64)
        rows = rows[np.argsort(self.file[rows], kind="stable")]
        bounds = self.file[rows].searchsorted([files, np.add(files, 1)]).T.tolist()
        return {file: rows[start:stop] for file, (start, stop) in zip(files, bounds, strict=True)}

    def rows_at(self, places: Array) -> Array:
        return np.asarray(self.starts.searchsorted(places, "right") - 1)

    def stretches(self, rows: Array) -> Stretches:
        """Of rising rows."""
        return Stretches.of(self.starts[rows], self.starts[rows + 1])

    def stretches_where(self, mask: Array) -> Stretches:
        edges = self.starts[np.flatnonzero(np.diff(mask, prepend=False, append=False))]
        return Stretches(edges[::2], edges[1::2])

    def tokens_of(self, row: int) -> Array:
        return self.tokens[self.starts[row] : self.starts[row + 1] - 1]

    def parts_of(self, rows: Array, column: int) -> tuple[Array, Array]:
        """The numbers of these documents' passages or arcs, and how many each document has."""
        sizes = self.bounds[rows + 1, column] - self.bounds[rows, column]
        return concatenated_ranges(self.bounds[rows, column], sizes), sizes

    def _bytes(self, start: int, stop: int) -> memoryview:
        first = int(self._block_starts.searchsorted(start, "right")) - 1
        last = int(self._block_starts.searchsorted(stop))
        if start == stop:
            return memoryview(b"")
        data = b"".join(
            zstd.decompress(self._text[begin:end].data)
            for begin, end in pairwise(self._block_places[first : last + 1].tolist())
        )
        skipped = int(self._block_starts[first])
        return memoryview(data)[start - skipped : stop - skipped]

    def passage_texts(self, first: int, stop: int) -> Strings:
        """Of one or more consecutive passages."""
        offsets = np.append(self._text_starts[first:stop], self._text_stops[stop - 1])
        return Strings(offsets - offsets[0], np.frombuffer(self._bytes(int(offsets[0]), int(offsets[-1])), np.uint8))

    def text_weights(self, numbers: Array) -> Array:
        """For rising passages, about the bytes that must be decompressed for each, with any that lie between."""
        stops = self._text_stops[numbers]
        return np.asarray(np.diff(stops, prepend=self._text_starts[numbers[:1]]) + 30)

    def passage_text(self, number: int) -> str:
        return str(self._bytes(int(self._text_starts[number]), int(self._text_stops[number])), "utf-8")

    def texts(self, first: int, stop: int) -> Strings:
        """The whole text of one or more consecutive documents."""
        bounds = self.bounds[first : stop + 1, PASSAGES]
        passages = self.passage_texts(bounds[0], bounds[-1])
        return Strings(passages.offsets[bounds - bounds[0]], passages.data)

    def fields(self, row: int) -> dict[str, Any]:
        meta, _, dated = self.metas[row].partition(DATES_MARK)
        return fields.decode(meta, dated)
