"""The register of readers. A reader's module is loaded only when it is needed."""

import os
import re
from importlib import import_module
from typing import NamedTuple

from lexspace.text import file_types
from lexspace.text.readers.base import Content, Reader

# The options that a reader obeys, of those that not every reader does.
_PROSE, _RECORDS = ("unit", "meta"), ("field", "id", "meta", "markup")
_TABLE = (*_RECORDS, "no_header")


class Layout(NamedTuple):
    """Raise the version when a reader gives other documents than it did; its files are then read again."""

    reader: str
    version: int
    takes: tuple[str, ...]
    suffixes: str = ""
    # Patterns for the start of the text, which is heeded if the name says nothing, and of the bytes, which always is.
    opening: str = ""
    magic: bytes = b""
    # Whether a file is read whole, in a process of its own.
    is_isolated: bool = False


def _whole(
    reader: str, suffixes: str, opening: str = "", magic: bytes = b"", takes: tuple[str, ...] = _PROSE
) -> Layout:
    return Layout(reader, 1, takes, suffixes, opening, magic, is_isolated=True)


_ZIP = rb"(?s)PK\x03\x04"
_PROLOGUE = r"\A\s*+(?:<\?.*?\?>\s*+|<!--(?s:.*?)-->\s*+)*+"
_CONLL = (
    r"\A(?:#\s*global\.columns|(?:[ \t]*(?:[#<][^\n]*)?\n)*+(?:\d+[-.]\d+[ \t][^\n]*\n)*+"
    r"1(?:(?:\t[^\t\n]*){5}\t(?:\d+|_)\t|(?: +\S+){5} +\d+(?: +\S+){3} *\n))"
)
_GUTENBERG = r"(?:\A|\n)[ \t]*\*(?:\*\* ?START OF (?:THE|THIS) PROJECT GUTENBERG|END\*? ?THE SMALL PRINT)"
_VERTICAL = r"\A\s*+(?:<[^\n]*>[ \t]*\n+)++(?:(?:[^\s<]+\t[^\s<][^\n]*+|</?\w[^\n<]*>[ \t]*)\n+){3}"

# A file whose name says nothing is offered to each in turn, and plain text takes any.
# So each new layout raises the version of plain text, whose files are then looked at again.
LAYOUTS = {
    "parsed": Layout("parsed.read", 2, (), "conll conllu conllx conllup", _CONLL),
    "wikiextractor": Layout(
        "wikiextractor.read", 1, _PROSE, "", r'\A\s*<doc id="[^"\n]*"[^\n]* url="[^\n]*">[ \t]*\n(?![^\n]*\t\S|<)'
    ),
    "vertical": Layout("vertical.read", 1, ("meta",), "vrt vert", _VERTICAL),
    "jsonl": Layout("json_records.read", 3, (*_TABLE, "records"), "jsonl ndjson json", r'\A\s*(?:\[\s*)?\{\s*"'),
    "csv": Layout("tables.read_csv", 3, _TABLE, "csv"),
    "tsv": Layout("tables.read_tsv", 3, _TABLE, "tsv"),
    "sheet": _whole(
        "sheets.read", "xlsx xlsm xlsb xls ods", "", _ZIP + rb"(?:.{26}mimetype[\w/.]*\.spreadsheet|.*?\0\0xl/)", _TABLE
    ),
    "parquet": Layout("parquet.read", 1, _RECORDS, "parquet", magic=rb"PAR1\x15"),
    "html": _whole("html.read", "html htm xhtml", _PROLOGUE + r"(?i:<!doctype\s+html|<html[\s>])"),
    "xml": _whole("xml.read", "xml tei fodt", r"\A\s*<(?:\?xml\s|TEI[\s>.]|teiCorpus[\s>])", takes=(*_PROSE, "markup")),
    "markdown": _whole("markdown.read", "md markdown mdown rmd qmd"),
    "docx": _whole("docx.read", "docx docm dotx", magic=_ZIP + rb".*?\0\0word/"),
    "odt": _whole("odt.read", "odt ott", magic=_ZIP + rb".{26}mimetype[\w/.]*opendocument\.text"),
    "epub": _whole("epub.read", "epub", magic=_ZIP + rb".{26}mimetypeapplication/epub"),
    "pdf": _whole("pdf.read", "pdf", magic=rb"%PDF-\d"),
    "subtitles": _whole("subtitles.read", "srt vtt ass ssa", r"\A\s*(?:WEBVTT\b|\d+ *\n\d+:\d\d:\d\d[,.]\d+ *-->)"),
    "gutenberg": Layout("gutenberg.read", 1, _PROSE, "", _GUTENBERG),
    "text": Layout("plain.read", 2, ("unit",)),
}
CHOICES = ("auto", *LAYOUTS)

# What compressing and rotating add to a name.
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:gz|bz2|xz|zst)|[-.]\d+)+$")
_BY_SUFFIX = {suffix: name for name, layout in LAYOUTS.items() for suffix in layout.suffixes.split()}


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


def _layout_by_text(content: Content) -> str | None:
    # Only one pattern is looked for throughout, and it needs a star.
    offered = (
        name for name, layout in LAYOUTS.items() if layout.opening and (name != "gutenberg" or "*" in content.glimpse)
    )
    found = (name for name in offered if re.search(LAYOUTS[name].opening, content.glimpse))
    if (layout := next(found, None)) or not content.options.field:
        return layout
    from lexspace.text.readers import tables

    return "csv" if tables.recognises(content) else None


def layout_of(content: Content) -> str:
    if content.options.layout != "auto":
        return content.options.layout
    named = layout_by_name(content.path)
    marked = [name for name, layout in LAYOUTS.items() if layout.magic and re.match(layout.magic, content.opening)]
    if marked:
        return named if named in marked else marked[0]
    # Corpora in several layouts that only look like XML are given its name.
    if named not in ("auto", "xml"):
        return named
    file_types.refuse_by_name(content.path)
    return _layout_by_text(content) or ("text" if named == "auto" else named)
