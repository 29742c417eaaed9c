"""JSON Lines, JSON, CSV and TSV: one document a record."""

import csv
import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from lexspace import limits
from lexspace.errors import InputError
from lexspace.ingest.readers import source

_SAMPLE_RECORDS = 100
_HEADER_LINES = 10
_LISTED = 10
_BROKEN = object()


class BadRecords:
    """The records of one file that had to be left out."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    def add(self, place: str, reason: str) -> None:
        self.count += 1
        if len(self._first) < _LISTED:
            self._first.append(f"{place} ({reason})")

    def __str__(self) -> str:
        more = f" and {self.count - _LISTED:,} more" if self.count > _LISTED else ""
        return f"{self.count:,} bad record{'s' * (self.count > 1)} left out: {', '.join(self._first)}{more}"

    def refuse_if_most(self, good: int) -> None:
        if self.count > good:
            raise InputError(f"is mostly malformed; {self}")


def _find_field(names: list[str], field: str | None) -> str | None:
    wanted = field or "text"
    alike = [name for name in names if name.strip().lower() == wanted.lower()]
    return wanted if wanted in names else alike[0] if alike else None


def _unclear(names: list[str], field: str | None) -> InputError:
    listed = ", ".join(name[:40] for name in names[:30])
    return InputError(
        f"has no field {field or 'text'!r}. Its fields are: {listed}. "
        "Choose one with --field, or read it as it stands with --layout text."
    )


def parse_json(text: str) -> Any:
    """The value, or a marker that is no JSON value."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return _BROKEN


def _json_lines(lines: Iterable[str]) -> Iterator[tuple[str, Any]]:
    # A last record that is still being written waits for the next run.
    with suppress(source.UnfinishedError):
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                value = parse_json(line.removeprefix("\ufeff"))
                if value is not _BROKEN or line.endswith("\n"):
                    yield f"line {number}", value


def _json_values(chunks: Iterable[str]) -> Iterator[tuple[str, Any]]:
    lines = source.split_lines(chunks)
    opening: list[str] = []
    with suppress(source.UnfinishedError):
        for line in lines:
            opening.append(line)
            if not line.isspace():
                break
    first = "".join(opening).strip()
    if first != "{" and not first.startswith("["):
        yield from _json_lines(chain(opening, lines))
        return
    size = 0
    for line in lines:
        opening.append(line)
        if (size := size + len(line)) > limits.RECORD_CHARACTERS:
            raise InputError(f"is one JSON value of over {limits.RECORD_CHARACTERS:,} characters; use JSON Lines")
    whole = parse_json("".join(opening))
    if whole is _BROKEN:
        yield from _json_lines(opening)
    else:
        yield from ((f"record {n}", value) for n, value in enumerate(whole if isinstance(whole, list) else [whole], 1))


def _json_field(sample: list[Any], field: str | None) -> str:
    names = list(dict.fromkeys(name for value in sample if isinstance(value, dict) for name in value))
    found = _find_field(names, field) or (names[0] if len(names) == 1 and not field else None)
    if names and not found:
        raise _unclear(names, field)
    return found or field or "text"


def json_texts(chunks: Iterable[str], field: str | None, bad: BadRecords) -> Iterator[str]:
    values = _json_values(chunks)
    sample = list(islice(values, _SAMPLE_RECORDS))
    name = _json_field([value for _, value in sample], field)
    good = 0
    for place, value in chain(sample, values):
        text = value.get(name) if isinstance(value, dict) else value
        if not isinstance(text, str):
            bad.add(place, "not JSON" if value is _BROKEN else f"no text in {name!r}")
            continue
        try:
            text.encode()
        except UnicodeEncodeError:
            bad.add(place, "half of a surrogate pair")
            continue
        good += 1
        yield text
    bad.refuse_if_most(good)


def _header(opening: list[str], delimiters: str, field: str | None) -> tuple[int, str, list[str], int]:
    """The header's line, the delimiter, the names, and the text's column. A title may stand above the header."""
    candidates = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(opening)
        if not line.isspace() and not line.startswith("sep=")
        for delimiter in sorted(delimiters, key=lambda mark: -line.count(mark))
    ]
    for number, delimiter, names in candidates:
        if name := _find_field(names, field):
            return number, delimiter, names, names.index(name)
    raise _unclear(candidates[0][2] if candidates else [], field)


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


def table_texts(chunks: Iterable[str], field: str | None, delimiters: str, bad: BadRecords) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    lines = source.split_lines(chunks)
    opening = list(islice(lines, _HEADER_LINES))
    if not "".join(opening).strip():
        return
    number, delimiter, names, column = _header(opening, delimiters, field)
    # With one column nothing is a delimiter.
    delimiter = delimiter if len(names) > 1 else "\x1f"
    following = deque(opening[number + 1 :])
    number, good = number + 1, 0

    def fits(cells: list[str]) -> bool:
        return len(cells) > column and not any(cell.strip() for cell in cells[len(names) :])

    while line := following.popleft() if following else next(lines, ""):
        number += 1
        cells, taken = line.removesuffix("\n").split(delimiter), 0
        if not any(cell.strip() for cell in cells):
            continue
        if '"' in line:
            unquoted = cells
            cells, taken = _quoted_record(line, following, lines, delimiter)
            # Many programs write tab-separated text without quoting it.
            if delimiter in "\t\x1f" and len(cells) != len(names):
                cells, taken = unquoted, 0
        if not fits(cells):
            bad.add(f"line {number}", f"{len(cells)} fields, not {len(names)}" if cells else "unbalanced quotes")
            continue
        for _ in range(taken):
            following.popleft()
        number, good = number + taken, good + 1
        yield cells[column]
    bad.refuse_if_most(good)
