"""One file as numbered passages, whatever its layout."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from lexspace.ingest.readers import plain, records, source
from lexspace.store.files import Layout, ReadingOptions
from lexspace.store.settings import TokenRule

if TYPE_CHECKING:
    from lexspace.ingest.readers.parsed import Arcs

_SUFFIXES: dict[str, Layout] = {
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("conll", "conllu", "conllx"), "parsed"),
    "csv": "csv",
    "tsv": "tsv",
}
# What compressing and rotating add to a name.
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:gz|bz2|xz|zst)|[-.]\d+)+$")
_OPENS_PARSED = re.compile(
    r"(?:[ \t]*(?:[#<][^\n]*)?\n)*+(?:\d+[-.]\d+[ \t][^\n]*\n)*+"
    r"1(?:(?:\t[^\t\n]*){5}\t(?:\d+|_)\t|(?: +\S+){5} +\d+(?: +\S+){3} *\n)"
)


def layout_by_name(path: str) -> Layout:
    name = _ADDED_SUFFIXES.sub("", os.path.basename(path).lower())
    return _SUFFIXES.get(os.path.splitext(name)[1][1:], "auto")


def _layout_by_content(head: str) -> Layout:
    if _OPENS_PARSED.match(head):
        return "parsed"
    first = head.lstrip().partition("\n")[0]
    if first.startswith('{"') or (first.startswith("{") and isinstance(records.parse_json(first), dict)):
        return "jsonl"
    return "text"


class Reading:
    """One pass over a file. Its digest and its bad records are known once the passages are exhausted."""

    def __init__(self, path: str, options: ReadingOptions, rule: TokenRule) -> None:
        self._options = options
        self._rule = rule
        self._hasher = hashlib.sha256()
        self.bad = records.BadRecords()
        chunks = source.decode(self._hashed(path), options.encoding)
        head = next(filter(None, chunks), "")
        self._chunks = chain([head], chunks)
        self.layout = layout_by_name(path) if options.layout == "auto" else options.layout
        if self.layout == "auto":
            self.layout = _layout_by_content(head)

    def _hashed(self, path: str) -> Iterator[bytes]:
        for chunk in source.read_bytes(path):
            self._hasher.update(chunk)
            yield chunk

    def digest(self) -> str:
        return self._hasher.hexdigest()

    def passages(
        self, on_arcs: Callable[[Arcs], None] = lambda arcs: None, mapper: Callable[..., Iterator[Any]] = map
    ) -> Iterator[plain.Passage]:
        field = self._options.field
        if self.layout == "text":
            return plain.passages(plain.fragments(self._chunks, self._options.unit), self._rule, keep_blank=False)
        if self.layout == "parsed":
            from lexspace.ingest.readers import parsed

            return plain.passages(
                parsed.fragments(self._chunks, self._rule, on_arcs, mapper), self._rule, keep_blank=True
            )
        if self.layout == "jsonl":
            texts = records.json_texts(self._chunks, field, self.bad)
        else:
            texts = records.table_texts(self._chunks, field, "\t" if self.layout == "tsv" else ",;\t|", self.bad)
        return plain.passages(((text, True) for text in texts), self._rule, keep_blank=True)


def read_documents(path: source.FilePath, options: ReadingOptions, rule: TokenRule) -> list[str]:
    """The whole text of each document of a file that is not being ingested."""
    with source.naming(path):
        found = Reading(os.fspath(path), options, rule).passages()
        return ["".join(text for _, text in group) for _, group in groupby(found, itemgetter(0))]
