"""JSON Lines and JSON: one document a record."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text import fields, json_shapes, records, source
from lexspace.text.documents import Document
from lexspace.text.omissions import Omissions
from lexspace.text.readers.base import Content

_SAMPLE_RECORDS = 100
_BROKEN = object()
_DECODER = json.JSONDecoder(strict=False)
_DECODE = _DECODER.decode
_FILLED = re.compile(r"[^\s\ufeff\x1e]")
# The first line of an array, or of an object that is spread over lines.
_OPENS_ONE_VALUE = re.compile(r'\s*(\[\s*([\[\]{"]|$)|{\s*$)')


def parse_json(text: str) -> Any:
    """The value, or a marker that is no JSON value."""
    try:
        return _DECODE(text)
    except (ValueError, RecursionError):
        return _BROKEN


def _values(text: str) -> list[Any]:
    """Programs that append to a file leave one value after another."""
    values, place = [], 0
    while start := _FILLED.search(text, place):
        try:
            value, place = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
        except (ValueError, RecursionError):
            raise InputError("is JSON with too long a number, or nested too deeply") from None
        values.append(value)
    return values


def _glued(line: str) -> list[Any]:
    with suppress(InputError):
        if line.lstrip().startswith("{") and set(map(type, values := _values(line))) == {dict}:
            return values
    return [_BROKEN]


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
            values = _glued(line) if value is _BROKEN else (value,)
            if values[0] is not _BROKEN or line.endswith("\n"):
                begun |= values[0] is not _BROKEN
                for value in values:
                    yield _Item("line", number, value, "\\u" in line)
            elif begun:
                omitted.waiting_line = number
            else:
                _values("\n" * (number - 1) + line)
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


def _is_one_value(first: str, second: str) -> bool:
    """By the first two lines that are filled."""
    if _OPENS_ONE_VALUE.match(first):
        return not second.startswith("{") or parse_json(first) is _BROKEN
    goes_on = first.lstrip().startswith("{") and first.rstrip().endswith(("[", "{", ","))
    return goes_on and (first.rstrip().endswith("[") or not isinstance(parse_json(second), dict))


def _items(chunks: Iterable[str], omitted: Omissions) -> Iterator[_Item]:
    lines = source.split_lines(chunks)
    first, second = _through_first_filled(lines), []
    if not "".join(first).rstrip().endswith("}") or _OPENS_ONE_VALUE.match("".join(first)):
        second = _through_first_filled(lines)
    if not _is_one_value("".join(first), "".join(second)):
        yield from _json_lines(chain(first, second, lines), omitted)
        return
    held, size = first + second, 0
    for line in lines:
        held.append(line)
        if (size := size + len(line)) > limits.RECORD_CHARACTERS:
            raise InputError(f"is one JSON value of over {limits.RECORD_CHARACTERS:,} characters; use JSON Lines")
    for whole in _values("".join(held)):
        if type(whole) is list:
            yield from _listed(whole)
        else:
            yield _Item("object", 1, whole, True)


def _listed(values: list[Any]) -> Iterator[_Item]:
    return (_Item("record", place, value, True) for place, value in enumerate(values, 1))


def _under_key(items: Iterator[_Item], key: str, omitted: Omissions) -> Iterator[_Item]:
    for item in items:
        try:
            yield from (item._replace(value=value) for value in json_shapes.under(item.value, key))
        except records.BadRecordError as error:
            omitted.add_record(f"{item.unit} {item.place}", str(error))


def _records(content: Content) -> Iterator[_Item]:
    options, items = content.options, _items(content.text(), content.omitted)
    if options.records:
        items = _under_key(items, options.records, content.omitted)
    elif len(first := list(islice(items, 2))) == 1 and first[0].unit != "record":
        found = json_shapes.within(first[0].value, options.field)
        items = iter(first) if found is None else _listed(found)
    else:
        items = chain(first, items)
    if options.no_header:
        return (item._replace(value=_by_number(item.value)) for item in items)
    return items


def _by_number(value: Any) -> Any:
    return {str(place): cell for place, cell in enumerate(value, 1)} if type(value) is list else value


def _schema(sample: list[_Item], content: Content) -> records.Schema:
    names, field = records.names_in(item.value for item in sample), content.options.field
    text = records.text_names(names, field) or (names if len(names) == 1 and not field else [])
    if names and not text:
        raise records.unclear(names, field, ", a list of records with --records, or read it with --layout text")
    if sample and all(type(item.value) is list for item in sample):
        raise InputError("has lists in place of records. Name the text's place in each, as in --no-header --field 2.")
    return records.Schema(names, text or [field or "text"], content.options, content.omitted)


def read(content: Content) -> Iterator[Document]:
    items = _records(content)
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
