"""Stored text, as passages: whole documents, or pieces of long ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, split_by_weight
from lexspace.store.files import FileRecord
from lexspace.store.session import Session, list_parts

if TYPE_CHECKING:
    import pyarrow as pa

# Opens the index for one read. Long jobs pass one that lets go of the file between reads.
Opener = Callable[[], AbstractContextManager[Session]]

# Small enough that one read's memory serves the next.
READ_TOKENS = 4_000_000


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


def all_spans(session: Session) -> list[Span]:
    return [Span(*row) for row in session.rows("SELECT id, 0, passages, tokens FROM store_file")]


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
    """Plain ranges let DuckDB skip blocks and keep the stored order; what they let through in excess is dropped."""
    files, starts, stops, _ = map(np.array, zip(*spans, strict=True))
    scattered = files[-1] - files[0] >= 2 * len(files)
    chosen = f"AND file IN (SELECT unnest({files.tolist()}))" * bool(scattered)
    table = session.table(
        f"SELECT {columns} FROM store_passage WHERE (file, number) >= ({files[0]}, {starts[0]}) "
        f"AND (file, number) < ({files[-1]}, {stops[-1]}) AND file BETWEEN {files[0]} AND {files[-1]} "
        f"AND number >= {starts.min()} AND number < {stops.max()} {chosen}"
    )
    keys = table["file"].to_numpy().astype(np.int64) << 32 | table["number"].to_numpy()
    places = np.searchsorted(files << 32 | starts, keys, "right") - 1
    # Passages appended to a file lie out of order.
    order = np.flatnonzero(keys < (files << 32 | stops)[places])
    order = order[np.argsort(keys[order], kind="stable")]
    return table if np.array_equal(order, np.arange(len(keys))) else table.take(order)


def read(opener: Opener, spans: Sequence[Span], most_tokens: int, *, text: bool = False) -> Iterator[pa.Table]:
    """The spans' passages in reading order, about `most_tokens` at a time."""
    for group in _bounded(spans, most_tokens):
        with opener() as session:
            table = _select(session, group, "file, number, document, ids" + ", text" * text)
        if table.num_rows:
            yield table


def read_tokens(opener: Opener, spans: Sequence[Span]) -> Iterator[Tokens]:
    return map(Tokens.of, read(opener, spans, READ_TOKENS))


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
