"""One file as documents, whatever its layout."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from lexspace.errors import UsageError, require_choice
from lexspace.text import passages, source
from lexspace.text.documents import Document, ReadingOptions, Unit
from lexspace.text.readers import registry
from lexspace.text.readers.base import Content
from lexspace.text.words.rule import TokenRule

log = logging.getLogger("lexspace")


class Reading:
    """One pass over a file. Its digest and its omissions are known once the documents are used up."""

    def __init__(
        self, path: str, options: ReadingOptions, rule: TokenRule, mapper: Callable[..., Iterator[Any]] = map
    ) -> None:
        self._hasher = hashlib.sha256()
        self._content = Content(self._hashed(path), options, rule, mapper=mapper)
        self.omitted = self._content.omitted
        self.layout = registry.layout_of(path, self._content)
        self._reader = registry.reader_for(self.layout)
        if self._reader.reads_text:
            self._content.text()

    def _hashed(self, path: str) -> Iterator[bytes]:
        for chunk in source.read_bytes(path):
            self._hasher.update(chunk)
            yield chunk

    def digest(self) -> str:
        return self._hasher.hexdigest()

    def documents(self) -> Iterator[Document]:
        return self._reader.read(self._content)

    def whole_documents(self) -> Iterator[Document]:
        """Each with its text in one piece, as it would be stored."""
        for document in self.documents():
            pieces = [document.text] if isinstance(document.text, str) else document.text
            texts = (piece for piece in pieces if isinstance(piece, str))
            yield document._replace(text="".join(passages.cut(texts, self._content.rule, self.omitted)))


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reading options among those of a command, as they are stored."""
    named = {name: given[name] for name in ReadingOptions._fields if given.get(name) not in (None, False)}
    require_choice("--unit", named.get("unit", "file"), Unit)
    require_choice("--layout", named.get("layout", "auto"), registry.CHOICES)
    for name in named.keys() & {"field", "meta"}:
        named[name] = named[name] if isinstance(named[name], str) else ",".join(named[name])
    if "encoding" in named:
        named["encoding"] = source.codec_for(named["encoding"]).name
    if "corpus" in named and (not named["corpus"].strip() or not named["corpus"].isprintable()):
        raise UsageError("A corpus needs a name of printable characters.")
    return named


def require_applicable(named: Mapping[str, Any], layouts: Iterable[str]) -> None:
    """Refuse an option that none of the files can take. `layouts` are consumed only as far as needed."""
    refusals = {}
    # The fields of a table of metadata, or of a file's name, can be chosen among too.
    has_file_fields = named.get("metadata") or named.get("name_fields")
    for name in ("field",) if has_file_fields else ("meta", "id", "field"):
        if name in named:
            refusals["field"] = f"--{name} names a field of records, and no file here is JSON or a table that has it."
    # Records are one a line as it is, and parsed text marks its own documents.
    if named.get("unit") == "paragraph":
        refusals["unit"] = "--unit paragraph cuts plain text, and no file here is plain text."
    any_file = False
    for layout in layouts if refusals else ():
        takes, any_file = registry.reader_for(layout).takes, True
        if not (refusals := {name: message for name, message in refusals.items() if name not in takes}):
            return
    if any_file:
        raise UsageError(f"{next(iter(refusals.values()))} Leave it out, or give --layout.")


def read_documents(paths: Iterable[source.FilePath], given: Mapping[str, Any], rule: TokenRule) -> list[list[Document]]:
    """The whole documents of each of some files that are not being ingested."""
    named, layouts, found = checked_options(given), [], []
    for path in paths:
        with source.naming(path):
            reading = Reading(os.fspath(path), ReadingOptions(**named), rule)
            found.append(list(reading.whole_documents()))
        layouts.append(reading.layout)
        if reading.omitted.outcome:
            log.warning("%s: %s", os.fspath(path), reading.omitted)
    require_applicable(named, layouts)
    return found
