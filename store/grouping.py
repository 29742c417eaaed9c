"""Documents in groups, by a field's value, by steps of a number or a date, or by a condition."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError, UsageError
from lexspace.numeric.arrays import Array
from lexspace.store import field_tables
from lexspace.store.columns import Field
from lexspace.store.state import State

_PERIODS = ("year", "month", "week", "day")
_CONDITION = re.compile(r"[<>=(]|\s(?:in|like|ilike|between|is)\s", re.IGNORECASE)
_STEPS = re.compile(rf"(.+):({'|'.join(_PERIODS)}|[0-9.]+)", re.DOTALL)
_NUMBERS, _MOMENTS = frozenset(("int", "float")), frozenset(("date", "time", "zoned"))


def _written(field: Field, pattern: str) -> pa.ChunkedArray:
    """The whole numbers and texts that fit a pattern, as text."""
    texts = field.column(frozenset(("int", "str")), "str")
    return pc.if_else(pc.match_substring_regex(texts, pattern), texts, None)


def _days(field: Field, period: str) -> pa.ChunkedArray:
    """A document may be dated only by its month, or its year, which will do for periods as long."""
    days = field.column(_MOMENTS, "time")
    for digits, rest, periods in ((r"^\d{4}-\d\d$", "-01", _PERIODS[:2]), (r"^\d{3,4}$", "-01-01", _PERIODS[:1])):
        if period in periods:
            texts = pc.replace_substring_regex(_written(field, digits), "(.+)", rf"\1{rest}")
            days = pc.coalesce(days, pc.strptime(texts, "%Y-%m-%d", "us", error_is_null=True))
    return days


def _by_period(field: Field, period: str) -> pa.ChunkedArray:
    return pc.floor_temporal(_days(field, period), unit=period).cast(pa.date32())


def _by_step(field: Field, given: str) -> pa.ChunkedArray:
    step = float(given) if re.fullmatch(r"\d*\.?\d+", given) else 0.0
    if not 0 < step < math.inf:
        raise UsageError(f"--by takes steps above zero, as in year:10, not {given!r}.")
    # A date counts as its year.
    years = pc.coalesce(_written(field, r"^\d+$").cast(pa.float64()), pc.year(_days(field, "month")).cast(pa.float64()))
    steps = pc.floor(pc.round(pc.divide(pc.coalesce(field.column(_NUMBERS, "float"), years), step), 9))
    firsts = pc.multiply(steps, step)
    return firsts.cast(pa.int64(), safe=False) if step.is_integer() else pc.round(firsts, 9)


def _column(state: State, by: str) -> Any:
    if by.lower() in field_tables.BUILT_IN:
        column = field_tables.built_in(state, by.lower())
        return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    known, name = field_tables.names(state), by.lower().strip().strip('"')
    if name not in known and _CONDITION.search(by):
        from lexspace.store.conditions import meeting

        try:
            met = meeting(state, by)
        except InputError as error:
            raise InputError(str(error).replace("--where", "--by")) from error
        return pa.array(met, mask=~(met | meeting(state, f"NOT ({by}\n)")))
    steps = None if name in known else _STEPS.fullmatch(name)
    name = steps[1] if steps else name
    name = name if name in known else name.removeprefix("meta.")
    if steps and name == "document":
        rows = np.flatnonzero(state.documents.file)
        field = Field([("int", rows, pa.array(state.documents.number[rows]))], state.documents.live)
    else:
        field = field_tables.fields(state, {name}, "Group by one, or by its steps, as in year:10 or date:month.")[name]
    if steps:
        return _by_period(field, steps[2]) if steps[2] in _PERIODS else _by_step(field, steps[2])
    # A stray text among numbers has no place in their order.
    return field.column(*min(field.readings, key=lambda way: way[1] == "str" and field.is_mostly_typed))


def grouped(state: State, mask: Array, by: str) -> tuple[list[Any], Array, Array]:
    """The groups' values in order, and the selected rows that are in one, each beside that group's number."""
    rows = np.flatnonzero(mask)
    values = pa.chunked_array([_column(state, by)]).take(rows).combine_chunks()
    if pa.types.is_list(values.type):
        rows, values = rows[pc.list_parent_indices(values).to_numpy()], values.flatten()
    distinct = pc.unique(values).drop_null()
    if not len(distinct):
        raise InputError(f"None of the documents has a value for --by {by}. Steps need numbers, and periods dates.")
    if len(distinct) > limits.GROUPS:
        raise InputError(
            f"--by {by} gives {len(distinct):,} groups; the limit is {limits.GROUPS:,}. Take larger steps."
        )
    distinct = distinct.sort()
    labels = pc.index_in(values, distinct).fill_null(-1).to_numpy()
    # A list may have a value twice.
    keys = np.unique((rows * len(distinct) + labels)[labels >= 0])
    return distinct.to_pylist(), keys // len(distinct), keys % len(distinct)
