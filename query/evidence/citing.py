"""From a place among the tokens to its document and the text around it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lexspace.errors import InputError
from lexspace.results import Citation, Document, DocumentMatch, Table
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
        from lexspace.store import field_tables

        known = field_tables.names(state)
        if unknown := lacking - known - _ALWAYS_SHOWN:
            listed = ", ".join(sorted(known)) or "none"
            raise InputError(f"No document has a field {min(unknown)!r} to show. The fields are: {listed}.")
        names = [name for name in names if name.lower() not in lacking - known]
    return [
        {name: meta.get(name, fields.get(name.lower())) for name in names}
        for meta, fields in zip(metas, folded, strict=True)
    ]


def showing(state: State, rows: list[Citing], show: str | Sequence[str] | None) -> Table[Citing]:
    if show is not None:
        metas = shown_fields(state, [row.meta for row in rows], show)
        rows[:] = [replace(row, meta=meta) for row, meta in zip(rows, metas, strict=True)]
    return rows if isinstance(rows, Table) else Table(rows)


def opening(text: str, width: int) -> str:
    """The start of a text on one line, cut after a whole word where it has spaces."""
    line = text[: width + 1].replace("\t", " ").replace("\n", " ")
    return (line if len(line) <= width else line.rpartition(" ")[0] or line[:width]).rstrip()


def line(state: State, first_place: int, last_place: int, width: int) -> tuple[str, str, str]:
    """A hit as it was written, with up to `width` characters on each side and line ends as spaces."""
    documents, rule = state.documents, state.settings.rule
    row = int(documents.rows_at(np.array(first_place)))
    first, stop = documents.bounds[row : row + 2, PASSAGES].tolist()
    opens, closes = (
        first - 1 + documents.passage_tokens[first:stop].searchsorted([first_place, last_place], "right")
    ).tolist()
    texts = list(map(documents.passage_text, range(opens, closes + 1)))
    place = first_place - int(documents.passage_tokens[opens])
    start, end = tokeniser.locate(texts[0], place, rule, last_place - first_place if opens == closes else 0)
    if opens < closes:
        end = tokeniser.locate(texts[-1], last_place - int(documents.passage_tokens[closes]), rule)[1]
    text = "".join(texts)
    end += len(text) - len(texts[-1])
    left, right = text[:start], text[end:]
    if len(left) <= width and opens > first:
        left = documents.passage_text(opens - 1) + left
    if len(right) <= width and closes + 1 < stop:
        right += documents.passage_text(closes + 1)
    return opening(left[: -width - 2 : -1], width)[::-1], opening(text[start:end], end - start), opening(right, width)


def cite(state: State, first_place: int, last_place: int, width: int, total: int) -> Citation:
    left, word, right = line(state, first_place, last_place, width)
    source = source_of(state, int(state.documents.rows_at(np.array(first_place))))
    return Citation(left=left, word=word, right=right, total=total, **source)
