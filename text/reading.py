"""One file as numbered passages, whatever its layout."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from lexspace.errors import UsageError, require_choice
from lexspace.store.files import Layout, ReadingOptions, Unit
from lexspace.store.settings import TokenRule
from lexspace.text import source
from lexspace.text.omissions import Omissions
from lexspace.text.readers import plain, records, tables

if TYPE_CHECKING:
    from lexspace.text.readers.parsed import Arcs

log = logging.getLogger("lexspace")

_SUFFIXES: dict[str, Layout] = {
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("conll", "conllu", "conllx"), "parsed"),
    "csv": "csv",
    "tsv": "tsv",
}
_RECORDS: tuple[Layout, ...] = ("jsonl", "csv", "tsv")
# What compressing and rotating add to a name.
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:gz|bz2|xz|zst)|[-.]\d+)+$")
_OPENS_PARSED = re.compile(
    r"(?:[ \t]*(?:[#<][^\n]*)?\n)*+(?:\d+[-.]\d+[ \t][^\n]*\n)*+"
    r"1(?:(?:\t[^\t\n]*){5}\t(?:\d+|_)\t|(?: +\S+){5} +\d+(?: +\S+){3} *\n)"
)


def layout_by_name(path: str) -> Layout:
    name = _ADDED_SUFFIXES.sub("", os.path.basename(path).lower())
    return _SUFFIXES.get(os.path.splitext(name)[1][1:], "auto")


def _layout_by_content(head: str, field: str | None) -> Layout:
    if _OPENS_PARSED.match(head):
        return "parsed"
    first = head.lstrip().partition("\n")[0]
    if first.startswith('{"') or (first.startswith("{") and isinstance(records.parse_json(first), dict)):
        return "jsonl"
    # Spreadsheets save tables as .txt too.
    return "csv" if field and tables.is_table(head, field) else "text"


def require_applicable(named: Mapping[str, Any], layouts: Iterable[Layout]) -> None:
    """Refuse an option that none of the files can take. `layouts` are consumed only as far as needed."""
    takers: dict[str, tuple[Layout, ...]] = {}
    if named.get("field") is not None:
        takers["--field names a field of records, and no file here is JSON or a table with that column."] = _RECORDS
    # Records are one a line as it is, and parsed text marks its own documents.
    if named.get("unit") == "paragraph":
        takers["--unit paragraph cuts plain text, and no file here is plain text."] = ("text",)
    any_file = False
    for layout in layouts if takers else ():
        takers, any_file = {message: taking for message, taking in takers.items() if layout not in taking}, True
        if not takers:
            return
    if any_file:
        raise UsageError(f"{next(iter(takers))} Leave it out, or give --layout.")


class Reading:
    """One pass over a file. Its digest and its omissions are known once the passages are exhausted."""

    def __init__(self, path: str, options: ReadingOptions, rule: TokenRule) -> None:
        self._options = options
        self._rule = rule
        self._hasher = hashlib.sha256()
        self.omitted = Omissions()
        chunks = source.decode(self._hashed(path), options.encoding)
        head = next(filter(None, chunks), "")
        self._chunks = chain([head], chunks)
        self.layout = layout_by_name(path) if options.layout == "auto" else options.layout
        if self.layout == "auto":
            self.layout = _layout_by_content(head, options.field)

    def _hashed(self, path: str) -> Iterator[bytes]:
        for chunk in source.read_bytes(path):
            self._hasher.update(chunk)
            yield chunk

    def digest(self) -> str:
        return self._hasher.hexdigest()

    def passages(
        self, on_arcs: Callable[[Arcs], None] = lambda arcs: None, mapper: Callable[..., Iterator[Any]] = map
    ) -> Iterator[plain.Passage]:
        field, omitted = self._options.field, self.omitted
        if self.layout == "text":
            pieces = plain.fragments(self._chunks, self._options.unit)
        elif self.layout == "parsed":
            from lexspace.text.readers import parsed

            pieces = parsed.fragments(self._chunks, self._rule, on_arcs, mapper)
        elif self.layout == "jsonl":
            pieces = ((text, True) for text in records.json_texts(self._chunks, field, omitted))
        else:
            delimiters = "\t" if self.layout == "tsv" else tables.DELIMITERS
            pieces = ((text, True) for text in tables.table_texts(self._chunks, field, delimiters, omitted))
        return plain.passages(pieces, self._rule, omitted, keep_blank=self.layout != "text")


def read_documents(paths: Iterable[source.FilePath], named: Mapping[str, Any], rule: TokenRule) -> list[list[str]]:
    """For each of some files that are not being ingested, the whole text of each document."""
    options = ReadingOptions(**{name: value for name, value in named.items() if value is not None})
    require_choice("--unit", options.unit, Unit)
    require_choice("--layout", options.layout, Layout)
    layouts, texts = [], []
    for path in paths:
        with source.naming(path):
            reading = Reading(os.fspath(path), options, rule)
            documents = groupby(reading.passages(), itemgetter(0))
            texts.append(["".join(text for _, text in group) for _, group in documents])
        layouts.append(reading.layout)
        if reading.omitted.outcome:
            log.warning("%s: %s", os.fspath(path), reading.omitted)
    require_applicable(named, layouts)
    return texts
