"""Finding the records in a JSON object: under one of its keys, or as a data frame writes them."""

from collections.abc import Iterator
from typing import Any

from lexspace.errors import InputError
from lexspace.text import records

_DEEPEST = 4
_SAMPLE_RECORDS = 100


def _flat(value: object) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(item) if isinstance(item, list) else (item,)


def under(value: object, key: str) -> list[object]:
    """`a.b` reaches inside an object, or inside each of a list's."""
    found = records.reach(value, key) if isinstance(value, dict) else None
    if isinstance(found, dict):
        return _by_key(found)
    if not isinstance(found, list):
        raise records.BadRecordError(f"no list of records in {key!r}")
    return list(_flat(found)) if "." in key else found


def _by_key(value: dict[str, Any]) -> list[object]:
    """Keys that are more than the rows' numbers are ids."""
    if list(value) == [str(number) for number in range(len(value))]:
        return list(value.values())
    return [{"id": key, **(item if isinstance(item, dict) else {"text": item})} for key, item in value.items()]


def _has_text(rows: list[Any], field: str | None) -> bool:
    return bool(records.text_names(records.names_in(rows[:_SAMPLE_RECORDS]), field))


def _frame(value: dict[str, Any], field: str | None) -> list[object] | None:
    """The rows, in any of the ways in which pandas and R write a table."""
    parts = list(value.values())
    if (
        type(value.get("columns")) is list
        and type(value.get("data")) is list
        and all(type(row) is list for row in value["data"])
    ):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    has_text = bool(records.text_names(list(value), field))
    columns = {name: part for name, part in value.items() if type(part) is dict}
    if columns and (
        records.text_names(list(columns), field)
        or (len(columns) == len(parts) and all(key.isdigit() for key in parts[0]))
    ):
        keys = dict.fromkeys(key for column in columns.values() for key in column)
        return [{name: column.get(key) for name, column in columns.items()} for key in keys] or None
    if len(columns) == len(parts):
        is_alike = len(parts) > 1 and all(part.keys() == parts[0].keys() for part in parts)
        return _by_key(value) if is_alike or _has_text(parts, field) else None
    if all(type(part) is list and len(part) == len(parts[0]) for part in parts) and (has_text or not _lists_in(value)):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return None


def _lists_in(value: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    """Each list of objects, by the keys that lead to it."""
    found = {}
    for key, item in value.items():
        if type(item) is list and item and type(item[0]) is dict:
            found[prefix + key] = item
        elif type(item) is dict and prefix.count(".") < _DEEPEST:
            found |= _lists_in(item, f"{prefix}{key}.")
    return found


def within(value: object, field: str | None) -> list[object] | None:
    """The records in a file's only value; None if that is itself the record."""
    if not isinstance(value, dict) or not value:
        return None
    own = records.text_names(records.names_in([value]), field)
    if own and all(isinstance(records.reach(value, name), str) for name in own):
        return None
    if (rows := _frame(value, field)) is not None or own:
        return rows
    lists = _lists_in(value)
    fitting = {key: rows for key, rows in lists.items() if _has_text(rows, field)} or lists
    if len(fitting) > 1:
        raise InputError(f"has several lists of records: {', '.join(list(fitting)[:30])}. Choose one with --records.")
    return next(iter(fitting.values()), None)
