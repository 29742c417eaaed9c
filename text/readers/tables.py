"""CSV and TSV: one document a row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text import source
from lexspace.text.omissions import Omissions
from lexspace.text.readers import records

DELIMITERS = ",;\t|"

_HEADER_LINES = 10
_SAMPLE_LINES = 2_000
# With one column nothing is a delimiter.
_NO_DELIMITER = "\x1f"
_QUOTED_LINES = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\n]*+)\n)*+(?:"(?:[^"]|"")*+"?|[^"\n]*+)')


class Header(NamedTuple):
    """`line` counts from 0, and `column` is the text's."""

    line: int
    delimiter: str
    names: list[str]
    column: int


def _cells(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_title(above: list[str], line: str, delimiters: str, *, alone: bool) -> bool:
    """Whether the first of the lines above `line` cannot be the header of a table in which `line` is a row.

    `alone` says that `line` would be the header of a single column.
    """
    for delimiter in delimiters:
        cells, width = _cells(above[0], delimiter), len(_cells(line, delimiter))
        # R leaves its header one name short, with every name in quotes.
        least = width - 1 if above[0].startswith('"') else width
        if _filled(cells) > 1 and len(cells) >= least and (width > 1 or alone):
            return False
    return not alone or above[-1].isspace()


def find_header(opening: list[str], delimiters: str, field: str | None) -> Header:
    """The first line that names the field, if only titles stand above it."""
    filled = [
        (number, line)
        for number, line in enumerate(opening[:_HEADER_LINES])
        if line.strip(delimiters + ' \n"') and not line.startswith("sep=")
    ]
    candidates = [
        (number, delimiter, _cells(line, delimiter))
        for number, line in filled
        for delimiter in sorted(delimiters, key=lambda mark: -line.count(mark))
    ]
    for number, delimiter, names in candidates:
        if name := records.find_field(names, field):
            for earlier in (place for place, _ in filled if place < number):
                if not _is_title(opening[earlier:number], opening[number], delimiters, alone=len(names) == 1):
                    note = f" If line {earlier + 1} is no header, add one, or delete the lines above it."
                    raise records.unclear(next(item[2] for item in candidates if item[0] == earlier), field, note)
            return Header(number, delimiter if len(names) > 1 else _NO_DELIMITER, names, names.index(name))
    raise records.unclear(candidates[0][2] if candidates else [], field)


def is_table(head: str, field: str) -> bool:
    """Whether a text begins with a header that names the field, and most lines after it are as wide."""
    opening = head.split("\n", _HEADER_LINES)[:_HEADER_LINES]
    try:
        header = find_header(opening[:1], DELIMITERS, field)
    except InputError:
        return False
    widths = [len(cells) for cells in csv.reader(opening, delimiter=header.delimiter) if cells]
    return len(header.names) > 1 and 2 * widths.count(len(header.names)) > len(widths)


def _quoted_record(line: str, following: deque[str], lines: Iterator[str], delimiter: str) -> tuple[list[str], int]:
    """The fields of a record with quotes, and how many of `following` it takes. No fields if it is malformed."""

    def ahead() -> Iterator[str]:
        yield line
        yield from following
        for more in lines:
            following.append(more)
            yield more

    reader = csv.reader(ahead(), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num - 1
    except csv.Error:
        return [], 0


def _are_rows(lines: list[str], header: Header) -> bool:
    """Whether most of the lines that a quotation spans are whole rows as they stand."""
    rows = [line.split(header.delimiter) for line in lines if not line.isspace()]
    # A line that only begins with a tab is an indented paragraph, unless the row before begins that way too.
    whole = [cells for cells in rows if len(cells) == len(header.names) and (cells[0] or not rows[0][0])]
    return 2 * len(whole) > len(rows)


def table_texts(chunks: Iterable[str], field: str | None, delimiters: str, omitted: Omissions) -> Iterator[str]:
    lines = source.split_lines(chunks)
    opening = list(islice(lines, _HEADER_LINES))
    if not "".join(opening).strip():
        return
    header = find_header(opening, delimiters, field)
    delimiter, width = header.delimiter, len(header.names)
    following = deque(opening[header.line + 1 :])
    # A single column has no rows to go by; but a program that quotes leaves no bare quotation mark anywhere.
    following.extend(islice(lines, _SAMPLE_LINES if width == 1 else 0))
    may_be_unquoted = delimiter == "\t" or (width == 1 and not _QUOTED_LINES.fullmatch("".join(following)))
    number, good = header.line + 1, 0
    while line := following.popleft() if following else next(lines, ""):
        number += 1
        cells, taken = line.removesuffix("\n").split(delimiter), 0
        if not any(cell.strip() for cell in cells):
            continue
        if '"' in line:
            unquoted = cells
            cells, taken = _quoted_record(line, following, lines, delimiter)
            # Many programs write tab-separated text without quoting it.
            if (delimiter in ("\t", _NO_DELIMITER) and len(cells) != width) or (
                taken and may_be_unquoted and _are_rows([line, *islice(following, taken)], header)
            ):
                cells, taken = unquoted, 0
        if len(cells) <= header.column or any(cell.strip() for cell in cells[width:]):
            omitted.add_record(f"line {number}", f"{len(cells)} fields, not {width}" if cells else "unbalanced quotes")
            continue
        for _ in range(taken):
            following.popleft()
        number, good = number + taken, good + 1
        yield cells[header.column]
    omitted.refuse_if_most(good)
