"""A document's fields: which values they can hold, and how they are stored as JSON."""

import json
import math
import numbers
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from lexspace.text.documents import Fields

_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=lambda moment: moment.isoformat()).encode
_DATES = frozenset((date, datetime))


def _scalar(value: object) -> Any:
    """As Python's own type, or None if it is missing or no single value."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[D]" if value.dtype == "datetime64[D]" else "datetime64[us]")
    value = value.item() if isinstance(value, np.generic) else value
    # Each library's mark for a missing date differs from itself, as NaN does.
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.timetz()) if value == value else None
    if isinstance(value, str | int | date):
        return value
    if isinstance(value, numbers.Real | Decimal):
        return float(value) if math.isfinite(value) else None
    is_period = type(value).__name__ == "Period"
    return str(value) if is_period or isinstance(value, time | timedelta | UUID) else None


def as_field(value: object, most_characters: int) -> Any:
    """A value or a list of values as a field holds it. None if it is neither, is missing, or is too long."""
    if isinstance(value, list | tuple | np.ndarray):
        items = [_scalar(item) for item in value]
        fits = None not in items and sum(len(str(item)) for item in items) <= most_characters
        return items if fits else None
    value = _scalar(value)
    return None if isinstance(value, str) and len(value) > most_characters else value


def as_id(value: object) -> str | None:
    """A record's id as text."""
    if isinstance(value, Mapping) and len(value) == 1:
        # MongoDB exports an id as {"$oid": ...}.
        (value,) = value.values()
    if isinstance(value, bytes):
        return value.hex() or None
    value = _scalar(value)
    # A column of whole numbers with one gap in it reaches us as floats.
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return None if value is None or value == "" else str(value)


def encode(fields: Fields) -> tuple[str, str]:
    """The JSON, and as JSON has no dates, a list of the fields that hold one, or nothing."""
    if not fields:
        return "{}", ""
    if _DATES.isdisjoint(map(type, fields.values())):
        return _ENCODE(fields), ""
    return _ENCODE(fields), _ENCODE([name for name, value in fields.items() if type(value) in _DATES])


def decode(meta: str, dated: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(meta)
    for name in json.loads(dated) if dated else ():
        fields[name] = (datetime if "T" in fields[name] else date).fromisoformat(fields[name])
    return fields
