"""JSON Lines and JSON: one document a record."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text import fields, records, source
from lexspace.text.documents import Document
from lexspace.text.omissions import Omissions
from lexspace.text.readers.base import Content, Reader

_SAMPLE_RECORDS = 100
_BROKEN = object()
_DECODE = json.JSONDecoder(strict=False).decode
# The first line of an array, or of an object that is spread over lines.
_OPENS_ONE_VALUE = re.compile(r'\s*(\[\s*([\[\]{"]|$)|{\s*$)')


def parse_json(text: str) -> Any:
    """The value, or a marker that is no JSON value."""
    try:
        return _DECODE(text)
    except (ValueError, RecursionError):
        return _BROKEN


def _whole(text: str) -> Any:
    try:
        return _DECODE(text)
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError("is JSON with too long a number, or nested too deeply") from None


class _Item(NamedTuple):
    """A value, the line or place in the array that it has, and whether its text may spell half a character."""

    unit: str
    place: int
    value: Any
    has_escapes: bool


def _json_lines(lines: Iterable[str], omitted: Omissions) -> Iterator[_Item]:
    """After whole records, a last line with no end may still be being written, and waits."""
    number, begun = 0, False
    try:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            value = parse_json(line.removeprefix("\ufeff"))
            if value is not _BROKEN or line.endswith("\n"):
                begun |= value is not _BROKEN
                yield _Item("line", number, value, "\\u" in line)
            elif begun:
                omitted.waiting_line = number
            else:
                _whole("\n" * (number - 1) + line)
    except source.UnfinishedError:
        if not begun:
            raise
        omitted.waiting_line = number + 1


def _through_first_filled(lines: Iterator[str]) -> list[str]:
    taken = []
    for line in lines:
        taken.append(line)
        if not line.isspace():
            break
    return taken


def _items(chunks: Iterable[str], omitted: Omissions) -> Iterator[_Item]:
    lines = source.split_lines(chunks)
    opening = _through_first_filled(lines)
    first = "".join(opening)
    is_one_value = bool(_OPENS_ONE_VALUE.match(first))
    if is_one_value:
        opening += (more := _through_first_filled(lines))
        is_one_value = not "".join(more).startswith("{") or parse_json(first) is _BROKEN
    if not is_one_value:
        yield from _json_lines(chain(opening, lines), omitted)
        return
    size = 0
    for line in lines:
        opening.append(line)
        if (size := size + len(line)) > limits.RECORD_CHARACTERS:
            raise InputError(f"is one JSON value of over {limits.RECORD_CHARACTERS:,} characters; use JSON Lines")
    whole = _whole("".join(opening))
    yield from (_Item("record", n, value, True) for n, value in enumerate(whole if type(whole) is list else [whole], 1))


def _schema(sample: list[_Item], content: Content) -> records.Schema:
    names, field = records.names_in(item.value for item in sample), content.options.field
    text = records.text_names(names, field) or (names if len(names) == 1 and not field else [])
    if names and not text:
        raise records.unclear(names, field, ", or read it as it stands with --layout text")
    return records.Schema(names, text or [field or "text"], content.options, content.omitted)


def _read(content: Content) -> Iterator[Document]:
    items = _items(content.text(), content.omitted)
    sample = list(islice(items, _SAMPLE_RECORDS))
    schema, good = _schema(sample, content), 0
    for number, (unit, place, value, has_escapes) in enumerate(chain(sample, items), 1):
        try:
            document = schema.document(number, value)
            if has_escapes:
                records.require_text(str(document.text), document.id or "", *fields.encode(document.fields))
        except records.BadRecordError as error:
            content.omitted.add_record(f"{unit} {place}", "not JSON" if value is _BROKEN else str(error))
            continue
        good += 1
        yield document
    content.omitted.refuse_if_most(good)


def _recognises(content: Content) -> bool:
    first = content.head.lstrip().partition("\n")[0]
    return first.startswith(('{"', '[{"')) or (first.startswith("{") and isinstance(parse_json(first), dict))


READER = Reader(_read, _recognises, takes=("field",))
