"""The rows of a CSV or TSV file, which may have titles above its header and may or may not be quoted."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from lexspace import limits
from lexspace.errors import InputError, counted
from lexspace.text import records
from lexspace.text.omissions import Omissions

DELIMITERS = ",;\t|"
HEADER_LINES = 10
NO_HEADER_ADVICE = ". If it has no header, name the column by its number, as in --no-header --field 2"

_SAMPLE_LINES = 2_000
_NAMED_ROWS = 50
_R_ADVICE = "if the first column holds R's row names, move the header one column to the right"
# With one column nothing is a delimiter.
_NO_DELIMITER = "\x1f"
# Programs that write these often do not quote.
_OFTEN_UNQUOTED = ("\t", "|", _NO_DELIMITER)


class Header(NamedTuple):
    """`line` counts from 0, and is -1 in a file that has none."""

    line: int
    delimiter: str
    names: list[str]


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


def _cells(line: str, delimiter: str) -> list[str]:
    _allow_long_cells()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _is_title(opening: list[str], above: int, header: Header, delimiters: str) -> bool:
    """Whether a line above a would-be header cannot be the true header, of which that is only a row."""
    line = opening[header.line]
    # In a file whose lines all have a gap after them, a gap says nothing.
    stands_apart = opening[header.line - 1].isspace() and not "".join(opening[header.line + 1 :][:1]).isspace()
    if any(name.strip().isdigit() for name in header.names):
        return False
    for delimiter in delimiters:
        cells, width = _cells(opening[above], delimiter), len(_cells(line, delimiter))
        # R leaves its header one name short.
        is_as_wide = len(cells) >= width - 1 and (width > 1 or len(header.names) == 1)
        if is_as_wide and "".join(cells[1:]).strip() and not stands_apart:
            return False
    return len(header.names) > 1 or stands_apart


def find_header(opening: list[str], delimiters: str, field: str | None, fits: Callable[[list[str]], object]) -> Header:
    """The first line whose names fit, if only titles stand above it. `field` is for the message if there is none."""
    filled = [
        number
        for number, line in enumerate(opening[:HEADER_LINES])
        if line.strip(delimiters + ' \n"') and not line.startswith("sep=")
    ]
    candidates = [
        Header(number, delimiter, _cells(opening[number], delimiter))
        for number in filled
        for delimiter in sorted(delimiters, key=lambda mark: -opening[number].count(mark))
    ]
    advice = ", or read it as it stands with --layout text"
    if header := next((candidate for candidate in candidates if fits(candidate.names)), None):
        for earlier in candidates:
            if earlier.line < header.line and not _is_title(opening, earlier.line, header, delimiters):
                advice = f", or delete the lines above the header if that is line {header.line + 1}{NO_HEADER_ADVICE}"
                raise records.unclear(earlier.names, field, advice)
        return header if len(header.names) > 1 else header._replace(delimiter=_NO_DELIMITER)
    raise records.unclear(candidates[0].names if candidates else [], field, advice + NO_HEADER_ADVICE)


def numbered_names(width: int, field: str | None) -> list[str]:
    """For a table with no header."""
    names = [str(number) for number in range(1, width + 1)] if field or width > 1 else ["text"]
    if not records.text_names(names, field):
        raise InputError(f"has {counted(width, 'column')}. Name the text's by its number, as in --field {width}.")
    return names


def absent_header(opening: list[str], delimiters: str, field: str | None) -> Header:
    """The delimiter is that which gives the most rows one width. Text seldom holds a tab, and often a comma."""

    def shape(delimiter: str) -> tuple[float, bool, int]:
        widths = Counter(len(row) for row in csv.reader(opening, delimiter=delimiter, skipinitialspace=True) if row)
        width, rows = widths.most_common(1)[0] if widths else (1, 0)
        return rows / max(1, widths.total()) if width > 1 else 0, delimiter == "\t", width

    _allow_long_cells()
    delimiter = max(delimiters, key=shape)
    share, _, width = shape(delimiter)
    is_table = share == 1 or (share > 0.5 and field is not None)
    return Header(-1, delimiter if is_table else _NO_DELIMITER, numbered_names(width if is_table else 1, field))


def _has_bare_quotes(sample: str, delimiter: str) -> bool:
    """A program that quotes leaves no quotation mark anywhere but around a cell, or doubled inside one."""
    mark = re.escape(delimiter)
    cell = rf'(?: *+"(?:[^"]|"")*+(?:"|$)|[^"\n{mark}]*+)'
    return not re.fullmatch(rf"(?:{cell}[\n{mark}])*+{cell}", sample)


def _counts_rows(rows: list[list[str]]) -> bool:
    return bool(rows) and all(row[0] == str(number) for number, row in enumerate(rows, 1))


class Rows:
    """Gives each row's line number and its cells, or no cells if its quotes do not balance."""

    def __init__(self, opening: list[str], lines: Iterator[str], header: Header, omitted: Omissions) -> None:
        self._header = header
        self._lines = lines
        self._omitted = omitted
        self._following = deque([*opening[header.line + 1 :], *islice(lines, _SAMPLE_LINES)])
        is_quoted = header.line >= 0 and '"' in opening[header.line]
        if header.line >= 0 and self._has_row_names(is_quoted):
            self._header = header._replace(names=["", *header.names])
        self.names = self._header.names
        self._may_be_unquoted = header.delimiter in _OFTEN_UNQUOTED and not is_quoted
        self._is_unquoted = self._may_be_unquoted and _has_bare_quotes("".join(self._following), header.delimiter)

    def _has_row_names(self, is_quoted: bool) -> bool:
        """R gives each row a name, and that column none. A delimiter at the end of each row looks much the same."""
        delimiter, width = self._header.delimiter, len(self._header.names)
        lines = [line for line in self._following if line.strip(delimiter + ' \n"-=')]
        sample = list(islice(csv.reader(lines, delimiter=delimiter), _NAMED_ROWS))
        rows = [row for row in sample if len(row) == width + 1]
        if not self._header.names[-1].strip() and _counts_rows(sample) and all(row[-1] for row in sample):
            self._omitted.add_doubt(f"its last column has no name; {_R_ADVICE}")
        if 2 * len(rows) <= len(sample) or len({row[0] for row in rows}) < len(rows):
            return False
        are_named = is_quoted and lines[0].startswith('"')
        if any(row[-1] for row in rows) or lines[0].endswith('""\n'):
            return are_named or delimiter == "\t"
        if _counts_rows(rows) and delimiter == "\t" and not are_named:
            self._omitted.add_doubt(f"each row has one cell more than the header, and the last is empty; {_R_ADVICE}")
        return _counts_rows(rows) and delimiter == "\t" and are_named

    def _ahead(self, line: str) -> Iterator[str]:
        yield line
        yield from self._following
        for more in self._lines:
            self._following.append(more)
            yield more

    def _quoted(self, line: str) -> tuple[list[str], int]:
        """The cells of a row with quotes, and how many of the following lines it takes."""
        reader = csv.reader(self._ahead(line), delimiter=self._header.delimiter, strict=True, skipinitialspace=True)
        try:
            return next(reader), reader.line_num - 1
        except csv.Error:
            return [], 0

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether most of the lines that a quotation spans are whole rows as they stand, and begin alike."""
        rows = [line.split(self._header.delimiter) for line in lines if not line.isspace()]

        def look(cells: list[str]) -> tuple[int, bool, bool]:
            return len(cells), bool(cells[0]), cells[0].isdigit()

        expected = (len(self._header.names), *look(rows[0])[1:])
        return 2 * sum(look(cells) == expected for cells in rows) > len(rows)

    def _row(self, number: int, line: str) -> tuple[list[str], int]:
        plain, width = line.removesuffix("\n").split(self._header.delimiter), len(self._header.names)
        if '"' not in line:
            return plain, 0
        cells, taken = self._quoted(line)
        if self._header.delimiter in _OFTEN_UNQUOTED and len(cells) != width:
            return plain, 0
        if not taken:
            return plain if self._is_unquoted and len(plain) == width and '""' not in line else cells, 0
        spanned = [line, *islice(self._following, taken)]
        if not (self._is_unquoted or (self._may_be_unquoted and width > 1)) or not self._are_rows(spanned):
            return cells, taken
        if not self._is_unquoted:
            self._omitted.add_doubt(
                f"lines {number} to {number + taken} are read as rows, though a quotation spans them; "
                "if they are one row, put the header's names in quotes"
            )
        return plain, 0

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        number, width, blank = self._header.line + 1, len(self._header.names), self._header.delimiter
        while line := self._following.popleft() if self._following else next(self._lines, ""):
            number += 1
            if not line.replace(blank, "").replace('""', "").strip():
                continue
            cells, taken = self._row(number, line)
            yield number, cells
            # A quotation that gives too many cells has gone astray, and takes no other line with it.
            for _ in range(0 if "".join(cells[width:]).strip() else taken):
                self._following.popleft()
                number += 1
