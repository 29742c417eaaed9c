"""Documents' fields as typed columns, for conditions to run over.

A field has a sparse column for each kind of value that it holds, so no document's type depends on another's.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.numeric.arrays import Array, blocks, joined
from lexspace.store.documents import DATES_MARK
from lexspace.store.strings import Strings

_STEP_DOCUMENTS = 50_000
_DAY = r"^\d{4}-\d\d-\d\d"
_CLOCK = _DAY + r"[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_MOMENTS = {"date": _DAY + "$", "time": _CLOCK + "$", "zoned": _CLOCK + r"(Z|[-+]\d\d:?\d\d)$"}
_TYPES = {
    "bool": pa.bool_(),
    "int": pa.int64(),
    "float": pa.float64(),
    "str": pa.large_string(),
    "date": pa.date32(),
    "time": pa.timestamp("us"),
    "zoned": pa.timestamp("us", "UTC"),
    "numbers": pa.list_(pa.float64()),
    "list": pa.list_(pa.large_string()),
}
# Kinds that can share a column as the last of them.
_FAMILIES = (("int", "float"), ("date", "zoned", "time"), ("numbers", "list"))


def _kind(value: Any) -> str:
    if isinstance(value, list):
        return "numbers" if value and all(type(item) in (int, float) for item in value) else "list"
    return "float" if type(value) is int and abs(value) >= 2**63 else type(value).__name__


def _by_kind(rows: list[int], values: list[Any]) -> Iterator[tuple[str, Array, pa.Array]]:
    types = set(map(type, values))
    if len(types) == 1 and list not in types:
        with suppress(OverflowError):
            yield (kind := types.pop().__name__), np.array(rows), pa.array(values, _TYPES[kind])
            return
    kinds = np.array(list(map(_kind, values)))
    for kind in np.unique(kinds).tolist():
        places = np.flatnonzero(kinds == kind)
        own = [values[place] for place in places.tolist()]
        if kind in ("list", "numbers"):
            own = [list(map(str if kind == "list" else float, items)) for items in own]
        elif kind == "float":
            own = list(map(float, own))
        yield kind, np.array(rows)[places], pa.array(own, _TYPES[kind])


def _parts(metas: Strings, first_row: int) -> Iterator[tuple[str, str, Array, pa.Array]]:
    """Each field's name, with the kinds, rows and values that some documents have for it."""
    filled = np.flatnonzero(np.diff(metas.offsets) > len("{}"))
    decoded = json.loads(f"[{','.join(meta.partition(DATES_MARK)[0] for meta in metas.take(filled))}]")
    found: dict[str, tuple[list[int], list[Any]]] = {}
    for row, fields in zip((first_row + filled).tolist(), decoded, strict=True):
        for name, value in fields.items():
            if name not in found:
                found[name] = [], []
            rows, values = found[name]
            rows.append(row)
            values.append(value)
    for name, (rows, values) in found.items():
        for kind, own_rows, own_values in _by_kind(rows, values):
            typed = _with_moments(own_rows, own_values) if kind == "str" else [(kind, own_rows, own_values)]
            yield from ((name, *part) for part in typed)


def packed(metas: Strings, first_row: int) -> Array:
    """The columns of some consecutive documents, as Arrow's bytes."""
    parts: dict[tuple[str, str], list[tuple[Array, pa.Array]]] = {}
    for block in blocks(len(metas), _STEP_DOCUMENTS):
        for name, kind, rows, values in _parts(metas.part(block.start, block.stop), first_row + block.start):
            parts.setdefault((name, kind), []).append((rows, values))
    if not parts:
        return np.zeros(0, np.uint8)
    columns = {}
    for (name, kind), pieces in parts.items():
        both = [
            pa.array(np.concatenate([rows for rows, _ in pieces]), pa.int32()),
            pa.concat_arrays([v for _, v in pieces]),
        ]
        columns[f"{kind}:{name}"] = pa.LargeListArray.from_arrays(
            [0, len(both[0])], pa.StructArray.from_arrays(both, ["row", "value"])
        )
    sink, batch = pa.BufferOutputStream(), pa.record_batch(columns)
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _with_moments(rows: Array, values: pa.Array) -> Iterator[tuple[str, Array, pa.Array]]:
    """Text that is written as ISO 8601 has it is a date or a time."""
    is_text = np.ones(len(rows), bool)
    candidates = np.flatnonzero(pc.equal(pc.find_substring(values, "-"), 4).to_numpy(zero_copy_only=False))
    for kind, pattern in _MOMENTS.items() if len(candidates) else ():
        own = candidates[pc.match_substring_regex(values.take(candidates), pattern).to_numpy(zero_copy_only=False)]
        for good, moments in _cast(own, values, _TYPES[kind]):
            is_text[good] = False
            yield kind, rows[good], moments
    if is_text.any():
        yield "str", rows[is_text], values.filter(is_text)


def _cast(places: Array, values: pa.Array, wanted: pa.DataType) -> Iterator[tuple[Array, pa.Array]]:
    """Those of the values that can be cast. Arrow fails as a whole on one such as 2023-02-30."""
    try:
        yield from [(places, values.take(places).cast(wanted))] if len(places) else []
    except pa.ArrowInvalid:
        for half in np.array_split(places, 2) if len(places) > 1 else ():
            yield from _cast(half, values, wanted)


def unpacked(data: Array) -> Iterator[tuple[str, str, Array, pa.Array]]:
    for batch in pa.ipc.open_stream(pa.py_buffer(data)) if len(data) else ():
        for label, column in zip(batch.schema.names, batch.columns, strict=True):
            (kind, _, name), (rows, values) = label.partition(":"), column.values.flatten()
            yield name, kind, rows.to_numpy(), values


def _as(values: pa.Array, kind: str) -> pa.Array:
    if pa.types.is_list(values.type) and kind == "str":
        return pc.binary_join(values.cast(_TYPES["list"]), pa.scalar(", ", pa.large_string()))
    return values.cast(_TYPES[kind], safe=False)


def _common_kind(kinds: frozenset[str]) -> str:
    return next(iter(kinds)) if len(kinds) == 1 else next((f[-1] for f in _FAMILIES if kinds <= set(f)), "str")


class Field:
    """One field over all documents. `readings` are the ways to take it as one column, best first.

    That is with all its values, as text if they are of several types; then each type alone; then all as text.
    """

    def __init__(self, parts: Sequence[tuple[str, Array, pa.Array]], live: Array) -> None:
        self._parts = parts
        self._size = len(live)
        sizes: Counter[str] = Counter()
        for kind, rows, _ in parts:
            sizes[kind] += len(rows) if len({kind for kind, _, _ in parts}) == 1 else int(live[rows].sum())
        kinds = frozenset(+sizes)
        families = {kinds & set(next((f for f in _FAMILIES if kind in f), [kind])) for kind in kinds - {"str"}}
        ordered = sorted(families, key=lambda family: (-sum(sizes[kind] for kind in family), sorted(family)))
        ways = [(chosen, _common_kind(chosen)) for chosen in (kinds, *ordered)]
        self.is_mostly_typed = 2 * sizes["str"] < sizes.total()
        self.readings = list(dict.fromkeys([*ways, (kinds, "str")]))

    def column(self, kinds: frozenset[str], as_kind: str) -> pa.ChunkedArray:
        """With a null for each document that has no value of these kinds."""
        parts = [(rows, _as(values, as_kind)) for kind, rows, values in self._parts if kind in kinds]
        rows, values = (
            joined((rows for rows, _ in parts), np.int32),
            pa.chunked_array([v for _, v in parts], _TYPES[as_kind]),
        )
        if len(rows) == self._size and (rows[1:] > rows[:-1]).all():
            return values
        places = np.full(self._size, -1, np.int32)
        places[rows] = np.arange(len(rows))
        return values.take(pa.array(places, mask=places < 0))
