"""Numbers, dates and booleans in cells of text. A column has one type, found from a sample of it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any

from lexspace.text.omissions import Omissions

_Parser = Callable[[str], Any]

_MISSING = frozenset(("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"))
# A zero in front marks a code, not a number; so does a length that no integer type holds.
_WHOLE = r"[-+]?(?:0|[1-9][0-9]{0,17})"
_INTEGER = re.compile(_WHOLE)
_REAL = re.compile(rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]{{1,2}})?")
_COMMA_REAL = re.compile(rf"{_WHOLE}(?:,[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})*(?:\.[0-9]+)?")
_TIME = r"(?:[T ]([0-9]{1,2}):([0-9]{2}.*))?"
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})" + _TIME)
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})" + _TIME)
_SHORT_YEAR = re.compile(r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}")
_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y")
# A column keeps its type if no more than this share of its cells do not fit, and these stay text.
_MOST_MISFITS = 0.1


def _matching(pattern: re.Pattern[str], convert: _Parser, cell: str) -> Any:
    return convert(cell) if pattern.fullmatch(cell) else None


def _grouped(cell: str) -> float:
    return (float if "." in cell else int)(cell.replace(",", ""))


def _moment(pattern: re.Pattern[str], order: tuple[int, int, int], cell: str) -> date | None:
    """`order` gives the groups that hold the year, the month and the day."""
    if match := pattern.fullmatch(cell):
        with suppress(ValueError):
            day = date(*map(int, match.group(*order)))
            return datetime.fromisoformat(f"{day}T{match[4]:0>2}:{match[5]}") if match[4] else day
    return None


def _with_named_month(cell: str) -> date | None:
    for layout in _NAMED_MONTHS if cell[-4:].isdigit() else ():
        with suppress(ValueError):
            return datetime.strptime(cell, layout).date()
    return None


def _boolean(cell: str) -> bool | None:
    return {"true": True, "false": False}.get(cell.lower())


_PARSERS: list[_Parser] = [
    partial(_matching, _INTEGER, int),
    partial(_matching, _REAL, float),
    _boolean,
    partial(_moment, _YEAR_FIRST, (1, 2, 3)),
    partial(_moment, _YEAR_LAST, (3, 2, 1)),
    partial(_moment, _YEAR_LAST, (3, 1, 2)),
    partial(_matching, _GROUPED, _grouped),
    partial(_matching, _COMMA_REAL, lambda cell: float(cell.replace(",", "."))),
    _with_named_month,
]


def _readings(cells: list[str]) -> list[tuple[_Parser, list[Any]]]:
    """The parsers that fit the most cells, if that is nearly all, each with what it makes of them."""
    found = []
    for parser in _PARSERS:
        # A few cells are enough to rule out most.
        if any(parser(cell) is not None for cell in cells[:: len(cells) // 20 + 1]):
            values = list(map(parser, cells))
            found.append((values.count(None), parser, values))
    least = min((misfits for misfits, _, _ in found), default=0)
    return [(parser, values) for misfits, parser, values in found if misfits == least <= _MOST_MISFITS * len(cells)]


def converter(name: str, sample: Iterable[str], omitted: Omissions) -> _Parser:
    """What turns a column's cells into values, or into None where they are missing."""
    cells = [cell for cell in map(str.strip, sample) if cell not in _MISSING]
    readings = _readings(cells)
    parser = readings[0][0] if readings else None
    doubtful = next(filter(_SHORT_YEAR.fullmatch, cells[:20]), None)
    for _, values in readings[1:]:
        differing = (cell for cell, a, b in zip(cells, readings[0][1], values, strict=True) if a != b)
        doubtful = doubtful or next(differing, None)
    if doubtful:
        parser = None
        omitted.add_doubt(
            f"{doubtful!r} in {name!r} can be read in two ways, so that field stays text; "
            "write dates as 2024-01-31 and numbers as 1234.5"
        )

    def convert(cell: str) -> Any:
        cell = cell.strip()
        if parser is None:
            return cell or None
        value = None if cell in _MISSING else parser(cell)
        return cell if value is None and cell not in _MISSING else value

    return convert


def single(name: str, cell: str, omitted: Omissions) -> Any:
    """A part of a file's name, where zeros in front only keep the files in order."""
    return int(cell) if cell.isascii() and cell.isdigit() and len(cell) < 18 else converter(name, [cell], omitted)(cell)
