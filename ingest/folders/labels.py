"""The fields that a file's name or a table of metadata gives to all its documents."""

import logging
from typing import Any, NamedTuple

from lexspace.errors import InputError
from lexspace.store.files import FileRecord, Paths
from lexspace.text import fields, file_fields, source
from lexspace.text.documents import ReadingOptions
from lexspace.text.file_fields import Metadata
from lexspace.text.omissions import Omissions

log = logging.getLogger("lexspace")

_DATES_MARK = "\n"


class Label(NamedTuple):
    """The fields as the catalogue stores them, and why some may be lacking."""

    stored: str = "{}"
    doubts: tuple[str, ...] = ()

    def fields(self) -> dict[str, Any]:
        return fields.decode(*self.stored.partition(_DATES_MARK)[::2])


class Labeller:
    """A table that the command names must be readable. One that a file only remembers may be gone."""

    def __init__(self, paths: Paths, named_table: str | None) -> None:
        self._paths = paths
        self._named_table = named_table
        self._tables: dict[tuple[str, str], Metadata | None] = {}

    def _table(self, options: ReadingOptions) -> Metadata | None:
        path, id_name = self._paths.resolved(options.metadata or ""), options.id or "id"
        if (path, id_name) not in self._tables:
            self._tables[path, id_name] = None
            try:
                # The table is seldom saved as the texts are, unless it has to be.
                encoding = "utf-8" if source.decodes(path, "utf-8") else options.encoding
                table = self._tables[path, id_name] = Metadata(path, encoding, id_name)
                if table.omitted.outcome:
                    log.warning("%s: %s", path, table.omitted)
            except InputError as error:
                if path == self._named_table:
                    raise
                log.warning("%s. Files keep the fields that they have.", str(error).removesuffix("."))
        return self._tables[path, id_name]

    def label(self, path: str, options: ReadingOptions, record: FileRecord | None) -> Label:
        if not options.name_fields and not options.metadata:
            return Label()
        found, doubts = {}, []
        if options.name_fields:
            omitted = Omissions()
            if (named := file_fields.from_name(path, options.name_fields, options.id or "id", omitted)) is None:
                doubts.append(f"its name does not fit --name-fields {options.name_fields!r}")
            doubts += [str(omitted)] if omitted.outcome else []
            found.update(named or {})
        if options.metadata:
            if (table := self._table(options)) is None:
                return Label(record.fields) if record else Label(doubts=(f"{options.metadata} cannot be read",))
            if (row := table.fields_of(path)) is None:
                doubts.append(f"{options.metadata} has no row for it")
            found.update(row or {})
        return Label(_DATES_MARK.join(filter(None, fields.encode(found))), tuple(doubts))
