"""Files as documents, whatever their layout."""

import hashlib
import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from lexspace.errors import InputError, UsageError, require_choice
from lexspace.numeric.workers import Workers
from lexspace.text import archives, file_types, markup, passages, records, source
from lexspace.text.compression import at_most
from lexspace.text.documents import Document, Markup, ReadingOptions, Unit
from lexspace.text.readers import registry
from lexspace.text.readers.base import Content
from lexspace.text.words.rule import TokenRule

log = logging.getLogger("lexspace")

# Short files that need no extracting are opened ahead only to get at those that do.
_MOST_OPENED = 32
_NEEDS = {
    "field": "--field names a field of records, and no file here is JSON or a table that has it.",
    "id": "--id names a field of records, and no file here is JSON or a table that has it.",
    "meta": "--meta chooses among fields, and no file here has any.",
    "markup": "--markup is for the text of records, and no file here is JSON or a table.",
    "no_header": "--no-header is for tables, and no file here is one.",
    "records": "--records names a list in JSON, and no file here is JSON.",
    "unit": "--unit paragraph cuts running text, and no file here has any.",
}


def _hashed(chunks: Iterator[bytes], hasher: Any) -> Iterator[bytes]:
    for chunk in chunks:
        hasher.update(chunk)
        yield chunk


class Reading:
    """One pass over a file. Its digest and its omissions are known once the documents are used up."""

    def __init__(
        self, path: str, options: ReadingOptions, rule: TokenRule, mapper: Callable[..., Iterator[Any]] = map
    ) -> None:
        self.path = path
        self._hasher = hashlib.sha256()
        self._content = Content(_hashed(source.read_bytes(path), self._hasher), options, rule, path, mapper=mapper)
        self._extracted: Callable[[], Any] | None = None
        self.omitted = self._content.omitted
        self.layout = registry.layout_of(self._content)
        layout = registry.LAYOUTS[self.layout]
        self.takes = layout.takes
        self.is_isolated = layout.is_isolated and bool(self._content.opening)
        self.holds_file_open = not self.is_isolated and not self._content.is_in_memory
        if not layout.is_isolated and not layout.magic:
            self._content.text()

    def begin(self, workers: Workers, isolation: Any) -> int:
        """Have the file extracted while others are read. Gives its size."""
        from lexspace.text.isolation import extract

        content, most = self._content, workers.memory // 8
        complaint = f"is read whole, and is larger than the limit of {most // 10**6:,} MB; raise --memory, or split it"
        data = b"".join(at_most(content.chunks, most, lambda: InputError(complaint)))
        self._extracted = workers.start(extract, isolation, self.layout, data, content.options, content.rule)
        return len(data)

    def digest(self) -> str:
        return self._hasher.hexdigest()

    def _as_read(self) -> Iterator[Document]:
        if not self.is_isolated:
            return registry.reader_for(self.layout)(self._content) if self._content.opening else iter(())
        assert self._extracted, "It must have been opened by `in_turn`."
        if isinstance(answer := self._extracted(), InputError):
            raise answer
        self._extracted = None
        documents: list[Document] = answer[0]
        vars(self.omitted).update(vars(answer[1]))
        return iter(documents)

    def documents(self) -> Iterator[Document]:
        options, found = self._content.options, self._as_read()
        if "markup" in self.takes:
            found = markup.heeding(found, options.markup, self.omitted)
        if options.meta is not None and "field" not in self.takes:
            found = (document._replace(fields=records.chosen(document.fields, options.meta)) for document in found)
        return found

    def whole_documents(self) -> Iterator[Document]:
        """Each with its text in one piece, as it would be stored."""
        for document in self.documents():
            pieces = [document.text] if isinstance(document.text, str) else document.text
            texts = (piece for piece in pieces if isinstance(piece, str))
            yield document._replace(text="".join(passages.cut(texts, self._content.rule, self.omitted)))


def in_turn(
    files: Iterable[tuple[str, ReadingOptions]], rule: TokenRule, workers: Workers
) -> Generator[Reading | InputError]:
    """Each file, or why it cannot be opened. Those that are read whole are extracted ahead, on all the workers."""
    isolation, lead = None, 2 * workers.lead()
    # Each with its size, if it is being extracted.
    opened: deque[tuple[Reading | InputError, int]] = deque()
    try:
        for path, options in files:
            try:
                reading, size = Reading(path, options, rule, workers.map), 0
                if reading.is_isolated:
                    from lexspace.text.isolation import Isolation

                    isolation = isolation or Isolation(workers.reader_memory)
                    size = reading.begin(workers, isolation)
                opened.append((reading, size))
            except InputError as error:
                opened.append((error.with_traceback(None), 0))
            last = opened[-1][0]
            must_wait = isinstance(last, Reading) and last.holds_file_open
            while opened and (must_wait or not opened[0][1] or _is_enough(opened, lead, workers.memory // 16)):
                yield opened.popleft()[0]
        while opened:
            yield opened.popleft()[0]
    finally:
        archives.close_all()
        if isolation:
            isolation.close()


def _is_enough(opened: deque[tuple[Any, int]], lead: int, most_bytes: int) -> bool:
    sizes = [size for _, size in opened if size]
    return len(sizes) > lead or sum(sizes) > most_bytes or len(opened) > lead + _MOST_OPENED


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reading options among those of a command, as they are stored."""
    named = {name: given[name] for name in ReadingOptions._fields if given.get(name) not in (None, False)}
    require_choice("--unit", named.get("unit", "file"), Unit)
    require_choice("--layout", named.get("layout", "auto"), registry.CHOICES)
    require_choice("--markup", named.get("markup", "none"), Markup)
    for name in named.keys() & {"field", "meta"}:
        named[name] = str(named[name]) if isinstance(named[name], str | int) else ",".join(map(str, named[name]))
    if "encoding" in named:
        named["encoding"] = source.codec_for(named["encoding"]).name
    if "corpus" in named and (not named["corpus"].strip() or not named["corpus"].isprintable()):
        raise UsageError("A corpus needs a name of printable characters.")
    return named


def require_applicable(named: Mapping[str, Any], layouts: Iterable[str]) -> None:
    """Refuse an option that none of the files can take. `layouts` are consumed only as far as needed."""
    wanted = [name for name in _NEEDS if name in named]
    # The fields of a table of metadata, or of a file's name, can be chosen among too.
    if named.get("metadata") or named.get("name_fields"):
        wanted = [name for name in wanted if name not in ("meta", "id")]
    # Records are one a line as it is, and parsed text marks its own documents.
    if named.get("unit") != "paragraph":
        wanted = [name for name in wanted if name != "unit"]
    any_file = False
    for layout in layouts if wanted else ():
        any_file = True
        if not (wanted := [name for name in wanted if name not in registry.LAYOUTS[layout].takes]):
            return
    if any_file:
        raise UsageError(f"{_NEEDS[wanted[0]]} Leave it out, or give --layout.")


def files_at(path: str) -> list[str]:
    """The file, or an archive's members."""
    if not archives.has_archive_name(path):
        return [path]
    members = []
    for name, member in archives.walk(path):
        if isinstance(member, InputError):
            raise InputError(f"{name}: {member}")
        if member.signature and not file_types.is_system_file(os.path.basename(name)):
            members.append(name)
    return members


def through(
    path: str,
    options: ReadingOptions,
    rule: TokenRule,
    take: Callable[[Reading], Iterator[Document]],
    shown: str | None = None,
) -> Iterator[tuple[str, Document]]:
    """What `take` makes of a file that is not being ingested, or of each member of an archive, with its path."""
    names = files_at(path)
    with Workers() as workers, closing(in_turn(((name, options) for name in names), rule, workers)) as readings:
        for name, reading in zip(names, readings, strict=False):
            with source.naming(shown or name):
                try:
                    if isinstance(reading, InputError):
                        raise reading
                    yield from ((name, document) for document in take(reading))
                except file_types.NotTextError as error:
                    if name == path:
                        raise
                    log.info("Skipped: %s: %s", name, error)


def read_documents(
    paths: Iterable[source.FilePath], given: Mapping[str, Any], rule: TokenRule
) -> list[list[tuple[str, Document]]]:
    """The whole documents at each of some paths, each beside the path of its own file."""
    named, layouts = checked_options(given), []

    def take(reading: Reading) -> Iterator[Document]:
        yield from reading.whole_documents()
        layouts.append(reading.layout)
        if reading.omitted.outcome:
            log.warning("%s: %s", reading.path, reading.omitted)

    found = [list(through(os.fspath(path), ReadingOptions(**named), rule, take)) for path in paths]
    require_applicable(named, layouts)
    return found


def read_as_lines(path: source.FilePath, given: Mapping[str, Any], rule: TokenRule) -> str:
    """A file's text. Each record is the line that has its number."""
    named, lines = checked_options(given), list[str]()

    def take(reading: Reading) -> Iterator[Document]:
        require_applicable(named, [reading.layout])
        first = len(lines)
        for document in reading.whole_documents():
            if "field" in reading.takes:
                lines.extend([""] * (first + document.number - 1 - len(lines)))
                lines.append(str(document.text).replace("\n", " "))
            else:
                lines.append(str(document.text).removesuffix("\n"))
            yield document

    deque(through(os.fspath(path), ReadingOptions(**named), rule, take), 0)
    return "\n".join(lines)
