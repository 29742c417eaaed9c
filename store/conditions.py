"""`--where`: a SQL condition over the documents' fields, run by an engine that has no file."""

import json
import threading
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError
from lexspace.numeric.arrays import Array
from lexspace.store import engine, field_tables
from lexspace.store.session import Session
from lexspace.store.state import State

_KEYWORDS = ("current_date", "current_timestamp")
# None of these can read a file, or make a value much larger than those that it is given.
_LISTED = """
    + - * / // % ** ^ || ~~ !~~ ~~* !~~* ~~~ ^@ && <@ @> abs ceil floor round sign sqrt ln log exp pow least
    greatest lower upper lcase ucase strip_accents trim ltrim rtrim length len substr substring left right
    split_part position strpos instr contains starts_with ends_with prefix suffix concat like_escape ilike_escape
    not_like_escape not_ilike_escape regexp_matches regexp_full_match regexp_extract string_split nullif ifnull if
    hash row list_value list_contains list_has list_has_any list_has_all list_extract array_contains array_length
    year month day week weekday dayofweek isodow dayofyear dayname monthname quarter decade century hour minute
    epoch date_part datepart date_trunc datetrunc date_diff datediff date_add make_date strptime try_strptime
    strftime to_years to_months to_weeks to_days to_hours to_minutes to_timestamp trunc today now
"""
FUNCTIONS = frozenset(_LISTED.split())
_MOST_TRIES = 16
_ORDERINGS = ("COMPARE_LESS", "COMPARE_GREATER", "COMPARE_BETWEEN", "COMPARE_NOT_BETWEEN")

_engine: duckdb.DuckDBPyConnection | None = None
_starting = threading.Lock()


def _session() -> Session:
    global _engine
    with _starting:
        if _engine is None:
            _engine = engine.connect(limits.HTTP_SQL_BYTES, None, None)
            Session(_engine).run(
                f"SET GLOBAL max_execution_time = {1000 * limits.CONDITION_SECONDS}; SET GLOBAL TimeZone = 'UTC'; "
                "SET enable_external_access = false; SET lock_configuration = true"
            )
        return Session(_engine.cursor())


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        if isinstance(item := pending.pop(), dict):
            yield item
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()


def _name_of(column: dict[str, Any]) -> tuple[str, ...]:
    return tuple(part.lower() for part in column["column_names"])


def _names_in(session: Session, where: str) -> dict[tuple[str, ...], bool]:
    """The columns that a condition names, each as the parts between its full stops, and whether its order is asked."""
    duckdb.SQLExpression(where)
    parsed = json.loads(session.value("SELECT json_serialize_sql(?)", f"SELECT ({where}\n)"))
    if parsed["error"]:
        raise InputError(f"--where is not a SQL condition. {parsed['error_message']}")
    names: dict[tuple[str, ...], bool] = {}
    for node in _nodes(parsed):
        if node.get("class") in ("SUBQUERY", "WINDOW", "STAR", "LAMBDA", "PARAMETER"):
            raise InputError("--where takes a plain condition on one document, with no subquery. `sql` can do more.")
        if node.get("class") == "FUNCTION" and node["function_name"].lower() not in FUNCTIONS:
            raise InputError(
                f"--where cannot use {node['function_name']}(). "
                "It has the common functions for numbers, text, lists and dates."
            )
        if node.get("class") == "COLUMN_REF":
            names.setdefault(_name_of(node), False)
        if str(node.get("type")).startswith(_ORDERINGS) or node.get("function_name") == "__between":
            operands = [node.get(side) for side in ("left", "right", "input")] + node.get("children", [])
            names |= {_name_of(item): True for item in operands if item and item.get("class") == "COLUMN_REF"}
    return names


def _tables(state: State, names: dict[tuple[str, ...], bool]) -> Iterator[pa.Table]:
    """The documents' columns, under each reading of the fields in turn."""
    plain = {name[0] for name in names if len(name) == 1} - {*_KEYWORDS}
    inner = {name[1] for name in names if name[0] == "meta" and len(name) > 1}
    dotted = {".".join(name) for name in names if name[0] != "meta" and len(name) > 1}
    if dotted:
        raise InputError(f'A name with a full stop in it goes in double quotes, as in "{min(dotted)}".')
    fields = field_tables.fields(state, plain - {*field_tables.BUILT_IN} | inner, "Text goes in single quotes.")
    fixed = {name: field_tables.built_in(state, name) for name in plain & {*field_tables.BUILT_IN}}
    # As text, `n.d.` would come after every date, and 999 after 1000.
    ordered = {name[-1] for name, is_ordered in names.items() if is_ordered}
    ways = [
        sorted(field.readings, key=lambda way: name in ordered and way[1] == "str") for name, field in fields.items()
    ]
    for readings in islice(product(*ways), _MOST_TRIES):
        found = {name: field.column(*reading) for (name, field), reading in zip(fields.items(), readings, strict=True)}
        meta = {"meta": pc.make_struct(*(found[n] for n in inner), field_names=list(inner))} if inner else {}
        yield pa.table({**found, **meta, **fixed, " live": state.documents.live})


def _evaluated(session: Session, state: State, where: str) -> Array:
    failures = []
    for table in _tables(state, _names_in(session, where)):
        try:
            with session.given(table):
                # A removed document's values must not be able to fail the condition.
                (found,) = session.columns(
                    f'SELECT CASE WHEN " live" THEN ({where}\n) IS TRUE ELSE false END FROM given'
                )
            return found
        except (duckdb.BinderException, duckdb.ConversionException) as error:
            failures.append(error)
    raise failures[0]


def meeting(state: State, where: str) -> Array:
    """For each document, whether it is live and meets the condition."""
    if len(where) > limits.CONDITION_CHARACTERS or not where.strip():
        raise InputError(f"--where takes a condition of up to {limits.CONDITION_CHARACTERS:,} characters.")
    if not len(state.documents):
        return np.zeros(0, bool)
    session = _session()
    try:
        return _evaluated(session, state, where)
    except (duckdb.Error, RecursionError, UnicodeError) as error:
        reason = str(error).partition("LINE ")[0].strip()
        hint = " To take a field of text as a number, write try_cast(year AS INTEGER)." if "VARCHAR" in reason else ""
        raise InputError(f"--where failed. {reason.removesuffix('.')}.{hint}") from error
    finally:
        session.connection.close()
