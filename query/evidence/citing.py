"""From a place among the tokens to its document and the text around it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array
from lexspace.results import Citation, Document, DocumentMatch
from lexspace.store.documents import PASSAGES
from lexspace.store.state import State
from lexspace.text.words import tokeniser

Citing = TypeVar("Citing", Citation, Document, DocumentMatch)

_ALWAYS_SHOWN = {"id", "corpus", "path", "document"}


def source_of(state: State, row: int) -> dict[str, Any]:
    """The keys of every row that cites a document."""
    documents, path = state.documents, state.path_of(row)
    return {
        "id": state.id_of(row),
        "corpus": state.corpus_names[documents.corpus[row]],
        "path": path,
        "document": None if path is None else int(documents.number[row]),
        "meta": documents.fields(row),
    }


def shown_fields(state: State, metas: list[dict[str, Any]], show: str | Sequence[str] | None) -> list[dict[str, Any]]:
    """Only these fields, in this order. As in SQL, their case does not matter."""
    if show is None:
        return metas
    names = [name.strip() for name in (show.split(",") if isinstance(show, str) else show) if name.strip()]
    folded = [{name.lower(): value for name, value in meta.items()} for meta in metas]
    if lacking := {name.lower() for name in names}.difference(*folded):
        from lexspace.store import columns

        known = {name.lower() for part in state.segments for name, *_ in columns.unpacked(part.arrays["fields"])}
        if unknown := lacking - known - _ALWAYS_SHOWN:
            listed = ", ".join(sorted(known)) or "none"
            raise InputError(f"No document has a field {min(unknown)!r} to show. The fields are: {listed}.")
        names = [name for name in names if name.lower() not in lacking - known]
    return [
        {name: meta.get(name, fields.get(name.lower())) for name in names}
        for meta, fields in zip(metas, folded, strict=True)
    ]


def showing(state: State, rows: list[Citing], show: str | Sequence[str] | None) -> list[Citing]:
    metas = shown_fields(state, [row.meta for row in rows], show)
    return [replace(row, meta=meta) for row, meta in zip(rows, metas, strict=True)]


def in_order(state: State, places: Array) -> Array:
    """How to sort places as their documents are listed, whatever the order in which those came in."""
    rows, owners = np.unique(state.documents.rows_at(places), return_inverse=True)
    return np.lexsort((places, np.argsort(state.order(rows))[owners]))


def opening(text: str, width: int) -> str:
    """The start of a text on one line, cut after a whole word where it has spaces."""
    line = text[: width + 1].replace("\t", " ").replace("\n", " ")
    return (line if len(line) <= width else line.rpartition(" ")[0] or line[:width]).rstrip()


def cite(state: State, place: int, width: int) -> Citation:
    """The text as it was given, with up to `width` characters on each side and line ends as spaces."""
    documents = state.documents
    row = int(documents.rows_at(np.array(place)))
    first, stop = documents.bounds[row : row + 2, PASSAGES].tolist()
    number = first + int(documents.passage_tokens[first:stop].searchsorted(place, "right")) - 1
    text = documents.passage_text(number)
    start, end = tokeniser.locate(text, place - int(documents.passage_tokens[number]), state.settings.rule)
    left, right = text[:start], text[end:]
    if len(left) <= width and number > first:
        left = documents.passage_text(number - 1) + left
    if len(right) <= width and number + 1 < stop:
        right += documents.passage_text(number + 1)
    left = opening(left[: -width - 2 : -1], width)[::-1]
    return Citation(left=left, word=text[start:end], right=opening(right, width), **source_of(state, row))
