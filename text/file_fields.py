"""Fields for a whole file: from its name, or from a table of metadata."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from lexspace import limits
from lexspace.errors import InputError, UsageError
from lexspace.text import cells, source, table_rows, workbooks
from lexspace.text.compression import explaining_damage
from lexspace.text.omissions import Omissions

_SUFFIX = re.compile(r"(?:\.[^\W\d]\w{0,7})?(?:\.(?:gz|bz2|xz|zst))?$")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_MOST_PLACEHOLDERS = 12


def without_suffix(path: str) -> str:
    return _SUFFIX.sub("", path, 1)


@cache
def name_pattern(template: str) -> tuple[list[str], re.Pattern[str]]:
    """The fields of a template such as `{year}_{name}`, and what finds them at the end of a path."""
    parts = _PLACEHOLDER.split(template)
    names, between = parts[1::2], parts[::2]
    if (
        not any(names)
        or len(names) > _MOST_PLACEHOLDERS
        or not all(between[1:-1])
        or re.search("[{}]", "".join(between))
    ):
        raise UsageError("--name-fields takes names in braces with something between them, as in '{year}_{name}'.")
    # Each field but the last ends at the first place where it can, so no name makes the search go back.
    inner = "".join(f"(?>([^/]+?){re.escape(text)})" for text in between[1:-1])
    return names, re.compile(f"(?:^|/){re.escape(between[0])}{inner}([^/]+){re.escape(between[-1])}$")


def from_name(path: str, template: str, id_name: str, omitted: Omissions) -> dict[str, Any] | None:
    names, pattern = name_pattern(template)
    if not (match := pattern.search(without_suffix(path)) or pattern.search(path)):
        return None
    found = zip(names, match.groups(), strict=True)
    return {name: text if name == id_name else cells.single(name, text, omitted) for name, text in found if name}


def _sheet_rows(path: str) -> Iterator[list[str]]:
    with explaining_damage():
        _, rows = next(workbooks.sheets(b"".join(source.read_bytes(path))), ("", []))
    first = min((next(place for place, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    filled = [cells[first:] for _, cells in rows]
    # Rows above the header hold a title in one cell.
    return iter(filled[next((n for n, row in enumerate(filled) if any(row[1:])), 0) :])


def _text_rows(path: str, encoding: str, omitted: Omissions) -> Iterator[list[str]]:
    lines = source.split_lines(source.decode(source.read_bytes(path), encoding, advice=""))
    opening = list(islice(lines, table_rows.HEADER_LINES))
    try:
        header = table_rows.find_header(opening, table_rows.DELIMITERS, None, lambda names: "".join(names[1:]).strip())
    except InputError:
        raise InputError("needs a header, with the files' names in the first column and fields in others") from None
    rows = table_rows.Rows(opening, lines, header, omitted)
    yield rows.names
    for line, row in rows:
        if not row or "".join(row[len(rows.names) :]).strip():
            raise InputError(f"line {line} does not have the {len(rows.names)} fields of the header")
        yield row


class Metadata:
    """A CSV file or a spreadsheet whose first column names files: by path, by name, or by name without its suffix."""

    def __init__(self, path: str, encoding: str, id_name: str) -> None:
        self.omitted = Omissions()
        self._rows: dict[str, dict[str, Any]] = {}
        with source.naming(path):
            is_sheet = path.lower().endswith(workbooks.SUFFIXES)
            found = _sheet_rows(path) if is_sheet else _text_rows(path, encoding, self.omitted)
            names, rows = [name.strip() for name in next(found, [])][: limits.FIELDS + 1], list(found)
            converters = {
                place: cells.converter(name, (row[place] for row in rows if place < len(row)), self.omitted)
                for place, name in enumerate(names)
                if place and name and name != id_name
            }
            for row in rows:
                values = {
                    name: value
                    for place, (name, cell) in enumerate(zip(names, row, strict=False))
                    if (name == id_name and (value := cell.strip()))
                    or (place in converters and (value := converters[place](cell)) is not None)
                }
                name = os.path.normpath(row[0].strip().replace("\\", "/"))
                if row[0].strip() and self._rows.setdefault(name, values) != values:
                    raise InputError(f"has two different rows for {name!r}")

    def fields_of(self, path: str) -> dict[str, Any] | None:
        """The row that names the most of the path."""
        steps = path.split(os.sep)
        for tail in ("/".join(steps[start:]) for start in range(len(steps))):
            for name in (tail, without_suffix(tail)):
                if name in self._rows:
                    return self._rows[name]
        return None
