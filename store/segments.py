"""What finds things among consecutive documents: words by their postings, documents by their ids, and fields.

An update adds a segment, and small neighbours are then made again as one, so that there are never many.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, split_by_weight
from lexspace.store.documents import Documents
from lexspace.store.postings import Postings, Stretches
from lexspace.store.shelf import Shelf

# A document's id and fields cost about as much to index as this many tokens do.
_DOCUMENT_TOKENS = 5
# A segment joins the one before it unless that is this many times its size.
_LEAST_RATIO = 3


@dataclass(frozen=True)
class Segment:
    """For the documents from `first` up to `stop`."""

    first: int
    stop: int
    arrays: Mapping[str, Array]

    @cached_property
    def postings(self) -> Postings:
        first, stop = self.arrays["extent"].tolist()
        return Postings(first, stop, self.arrays["words"], self.arrays["starts"], self.arrays["places"])

    def rows_with(self, id_hashes: Array) -> Array:
        """The documents whose own id has one of these distinct hashes."""
        starts = self.arrays["id_hashes"].searchsorted(id_hashes)
        sizes = self.arrays["id_hashes"].searchsorted(id_hashes, "right") - starts
        return np.asarray(self.arrays["id_rows"][concatenated_ranges(starts, sizes)], np.int64)


def _prefix(first: int, stop: int) -> str:
    return f"segments/{first}-{stop}/"


def load(shelf: Shelf) -> list[Segment]:
    found: dict[str, dict[str, Array]] = {}
    for name, array in shelf.group("segments/").items():
        rows, _, part = name.partition("/")
        found.setdefault(rows, {})[part] = array
    segments = (Segment(int(rows.split("-")[0]), int(rows.split("-")[1]), arrays) for rows, arrays in found.items())
    return sorted(segments, key=lambda segment: segment.first)


def _arrays(documents: Documents, first: int, stop: int) -> dict[str, Array]:
    from lexspace.store import columns

    extent = documents.starts[[first, stop]]
    postings = Postings.of(documents.tokens, Stretches(extent[:1], extent[1:]))
    ids = documents.ids.part(first, stop)
    named = np.flatnonzero(np.diff(ids.offsets))
    hashes = ids.hashes()[named]
    order = np.argsort(hashes)
    return {
        "extent": extent,
        "words": postings.words,
        "starts": postings.starts,
        "places": postings.places,
        "id_hashes": hashes[order],
        "id_rows": (first + named[order]).astype(np.int32),
        "fields": columns.packed(documents.metas.part(first, stop), first),
    }


def cover(shelf: Shelf, most_tokens: int, mapper: Callable[..., Iterator[Any]] = map) -> None:
    """Give the newest documents their segments."""
    documents, held = Documents(shelf), [(segment.first, segment.stop) for segment in load(shelf)]

    def weight(first: int, stop: int) -> int:
        return int(documents.starts[stop] - documents.starts[first]) + _DOCUMENT_TOKENS * (stop - first)

    first, stop = held[-1][1] if held else 0, len(documents)
    if first == stop:
        return
    while held and weight(*held[-1]) < _LEAST_RATIO * weight(first, stop) and weight(held[-1][0], stop) <= most_tokens:
        shelf.drop(_prefix(*held[-1]))
        first = held.pop()[0]
    parts = split_by_weight(np.diff(documents.starts[first:]) + _DOCUMENT_TOKENS, most_tokens)
    ranges = [(first + part.start, first + part.stop) for part in parts]
    for rows, arrays in zip(ranges, mapper(lambda rows: _arrays(documents, *rows), ranges), strict=True):
        shelf.put(_prefix(*rows), arrays)
