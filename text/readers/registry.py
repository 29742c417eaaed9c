"""The register of readers. A reader's module is loaded only when it is needed."""

import os
import re
from importlib import import_module
from typing import NamedTuple

from lexspace.text.readers.base import Content, Reader


class Layout(NamedTuple):
    """Raise the version when a reader gives other documents than it did; its files are then read again."""

    reader: str
    version: int
    suffixes: tuple[str, ...] = ()


# A file whose name says nothing is offered to each in turn, from the last, and plain text takes any.
LAYOUTS = {
    "text": Layout("plain.READER", 1),
    "csv": Layout("tables.CSV_READER", 2, ("csv",)),
    "tsv": Layout("tables.TSV_READER", 2, ("tsv",)),
    "jsonl": Layout("json_records.READER", 2, ("jsonl", "ndjson", "json")),
    "parsed": Layout("parsed.READER", 1, ("conll", "conllu", "conllx")),
}
CHOICES = ("auto", *LAYOUTS)

# What compressing and rotating add to a name.
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:gz|bz2|xz|zst)|[-.]\d+)+$")
_BY_SUFFIX = {suffix: name for name, layout in LAYOUTS.items() for suffix in layout.suffixes}


def reader_for(layout: str) -> Reader:
    module, _, attribute = LAYOUTS[layout].reader.rpartition(".")
    reader: Reader = getattr(import_module(f"lexspace.text.readers.{module}"), attribute)
    return reader


def edition(layout: str) -> str:
    """What is stored of the reader that read a file."""
    return f"{layout} {LAYOUTS[layout].version}"


EDITIONS = frozenset(map(edition, LAYOUTS))
# What is stored of the readers that could not read a file.
ALL_EDITIONS = ", ".join(sorted(EDITIONS))


def layout_by_name(path: str) -> str:
    name = _ADDED_SUFFIXES.sub("", os.path.basename(path).lower())
    return _BY_SUFFIX.get(os.path.splitext(name)[1][1:], "auto")


def layout_of(path: str, content: Content) -> str:
    layout = layout_by_name(path) if content.options.layout == "auto" else content.options.layout
    return layout if layout != "auto" else next(n for n in reversed(LAYOUTS) if reader_for(n).recognises(content))
