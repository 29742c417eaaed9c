"""Stored text, as passages: whole documents, or pieces of long ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.arrays import Array, split_by_weight
from lexspace.store.files import FileRecord
from lexspace.store.session import Session, list_parts

if TYPE_CHECKING:
    import pyarrow as pa

# Opens the index for one read. Long jobs pass one that lets go of the file between reads.
Opener = Callable[[], AbstractContextManager[Session]]

READ_TOKENS = 24_000_000


class Span(NamedTuple):
    """The passages of a file numbered from `start` up to `stop`."""

    file: int
    start: int
    stop: int
    tokens: int


class Tokens(NamedTuple):
    """Passages in reading order. Passage i holds `ids[offsets[i]:offsets[i + 1]]`."""

    file: Array
    number: Array
    document: Array
    offsets: Array
    ids: Array

    @staticmethod
    def of(table: pa.Table) -> Tokens:
        file, number, document = (table[name].to_numpy() for name in ("file", "number", "document"))
        return Tokens(file, number, document, *list_parts(table["ids"]))

    def document_starts(self) -> Array:
        """The passages that begin a document; the first always counts as one."""
        changed = (np.diff(self.file, prepend=-1) != 0) | (np.diff(self.document, prepend=-1) != 0)
        return np.flatnonzero(changed)


def spans_of(records: Sequence[FileRecord]) -> list[Span]:
    return [Span(record.id, 0, record.passages, record.tokens) for record in records]


def _in_order(table: pa.Table) -> pa.Table:
    """Appended passages lie out of order; sorting here is far cheaper than sorting lists in SQL."""
    order = np.lexsort((table["number"].to_numpy(), table["file"].to_numpy()))
    return table if (np.diff(order) == 1).all() else table.take(order)


def _bounded(spans: Sequence[Span], most_tokens: int) -> Iterator[list[Span]]:
    pieces: list[Span] = []
    for span in sorted(spans):
        parts = span.tokens // most_tokens + 1
        step = max(1, -(-(span.stop - span.start) // parts))
        for start in range(span.start, span.stop, step):
            pieces.append(Span(span.file, start, min(start + step, span.stop), span.tokens // parts))
    for group in split_by_weight(np.array([piece.tokens for piece in pieces], np.int64), most_tokens):
        yield pieces[group]


def _select(session: Session, spans: list[Span], columns: str) -> pa.Table:
    files, starts, stops, _ = map(np.array, zip(*spans, strict=True))
    with session.given({"file": files, "start": starts, "stop": stops}):
        table = session.table(
            f"SELECT {columns} FROM store_passage p WHERE file BETWEEN {files.min()} AND {files.max()} "
            f"AND number >= {starts.min()} AND number < {stops.max()} AND EXISTS ("
            "SELECT 1 FROM given g WHERE g.file = p.file AND p.number >= g.start AND p.number < g.stop)"
        )
    return _in_order(table)


def read(opener: Opener, spans: Sequence[Span], most_tokens: int, *, text: bool = False) -> Iterator[pa.Table]:
    """The spans' passages in reading order, about `most_tokens` at a time."""
    for group in _bounded(spans, most_tokens):
        with opener() as session:
            table = _select(session, group, "file, number, document, ids" + ", text" * text)
        if table.num_rows:
            yield table


def read_tokens(opener: Opener, spans: Sequence[Span], most_tokens: int = READ_TOKENS) -> Iterator[Tokens]:
    return map(Tokens.of, read(opener, spans, most_tokens))


def read_texts(session: Session, files: Array, numbers: Array) -> dict[tuple[int, int], tuple[int, str]]:
    """The document and the text of each passage that exists, by file and number."""
    with session.given({"file": files, "number": numbers}):
        found = session.rows(
            "SELECT file, number, document, text FROM store_passage SEMI JOIN given USING (file, number)"
        )
    return {(file, number): (document, text) for file, number, document, text in found}


def files_holding(session: Session, word: int) -> list[int]:
    return [
        file for (file,) in session.rows("SELECT DISTINCT file FROM store_passage WHERE list_contains(ids, ?)", word)
    ]


def count(session: Session) -> int:
    return int(session.value("SELECT count(*) FROM store_passage"))


def append(session: Session, parts: Iterable[pa.Table]) -> None:
    session.insert_all("store_passage", parts)


def truncate(session: Session, spans: Sequence[Span]) -> None:
    """Delete each span's passages, which are the last of their file, and the file's arcs."""
    if spans:
        with session.given({"file": [span.file for span in spans], "start": [span.start for span in spans]}):
            session.run("DELETE FROM store_passage p USING given g WHERE g.file = p.file AND p.number >= g.start")
            session.run("DELETE FROM store_arc WHERE file IN (SELECT file FROM given)")
