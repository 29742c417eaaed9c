"""JSON Lines and JSON: one document a record."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text import source
from lexspace.text.omissions import Omissions

_SAMPLE_RECORDS = 100
_BROKEN = object()
# The first line of an array, or of an object that is spread over lines.
_OPENS_ONE_VALUE = re.compile(r'\s*(\[\s*([\[\]{"]|$)|{\s*$)')


def find_field(names: list[str], field: str | None) -> str | None:
    wanted = field or "text"
    alike = [name for name in names if name.strip().lower() == wanted.lower()]
    return wanted if wanted in names else alike[0] if alike else None


def unclear(names: list[str], field: str | None, note: str = "") -> InputError:
    listed = ", ".join(name[:40] for name in names[:30])
    return InputError(
        f"has no field {field or 'text'!r}. Its fields are: {listed}. "
        f"Choose one with --field, or read it as it stands with --layout text.{note}"
    )


def parse_json(text: str) -> Any:
    """The value, or a marker that is no JSON value."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return _BROKEN


def _whole(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError("is JSON with too long a number, or nested too deeply") from None


def _json_lines(lines: Iterable[str], omitted: Omissions) -> Iterator[tuple[str, Any]]:
    """After whole records, a last line with no end may still be being written, and waits."""
    number, begun = 0, False
    try:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            value = parse_json(line.removeprefix("\ufeff"))
            if value is not _BROKEN or line.endswith("\n"):
                begun |= value is not _BROKEN
                yield f"line {number}", value
            elif begun:
                omitted.waiting_line = number
            else:
                _whole("\n" * (number - 1) + line)
    except source.UnfinishedError:
        if not begun:
            raise
        omitted.waiting_line = number + 1


def _json_values(chunks: Iterable[str], omitted: Omissions) -> Iterator[tuple[str, Any]]:
    lines = source.split_lines(chunks)
    opening: list[str] = []
    for line in lines:
        opening.append(line)
        if not line.isspace():
            break
    if not _OPENS_ONE_VALUE.match("".join(opening)):
        yield from _json_lines(chain(opening, lines), omitted)
        return
    size = 0
    for line in lines:
        opening.append(line)
        if (size := size + len(line)) > limits.RECORD_CHARACTERS:
            raise InputError(f"is one JSON value of over {limits.RECORD_CHARACTERS:,} characters; use JSON Lines")
    whole = _whole("".join(opening))
    yield from ((f"record {n}", value) for n, value in enumerate(whole if isinstance(whole, list) else [whole], 1))


def _json_field(sample: list[Any], field: str | None) -> str:
    names = list(dict.fromkeys(name for value in sample if isinstance(value, dict) for name in value))
    found = find_field(names, field) or (names[0] if len(names) == 1 and not field else None)
    if names and not found:
        raise unclear(names, field)
    return found or field or "text"


def json_texts(chunks: Iterable[str], field: str | None, omitted: Omissions) -> Iterator[str]:
    values = _json_values(chunks, omitted)
    sample = list(islice(values, _SAMPLE_RECORDS))
    name = _json_field([value for _, value in sample], field)
    good = 0
    for place, value in chain(sample, values):
        text = value.get(name) if isinstance(value, dict) else value
        if not isinstance(text, str):
            omitted.add_record(place, "not JSON" if value is _BROKEN else f"no text in {name!r}")
            continue
        try:
            text.encode()
        except UnicodeEncodeError:
            omitted.add_record(place, "half of a surrogate pair")
            continue
        good += 1
        yield text
    omitted.refuse_if_most(good)
