"""The fields of all documents, their own and those that each has."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, positions_by_id
from lexspace.store import columns
from lexspace.store.state import State

BUILT_IN = ("corpus", "path", "id", "document")


def built_in(state: State, name: str) -> pa.Array:
    documents = state.documents
    if name == "corpus":
        places = positions_by_id(np.array(list(state.corpus_names)), 1).take(documents.corpus, mode="clip")
        return pa.DictionaryArray.from_arrays(places.clip(min=0), list(state.corpus_names.values()))
    if name == "document":
        return pa.array(np.ascontiguousarray(documents.number), mask=documents.file == 0)
    if name == "path":
        places = state.path_numbers(slice(None))
        return pa.DictionaryArray.from_arrays(pa.array(places, mask=places == len(state.paths)), state.paths.arrow())
    own = documents.ids.arrow()
    if np.diff(documents.ids.offsets).all():
        return own
    parts = (built_in(state, part).cast(own.type) for part in ("path", "document"))
    return pc.if_else(pc.equal(own, ""), pc.binary_join_element_wise(*parts, pa.scalar("#", own.type)), own)


def _parts(state: State) -> dict[str, list[tuple[str, Array, pa.Array]]]:
    """SQL ignores the case of a name, so fields that differ only in that are one."""
    parts: dict[str, list[tuple[str, Array, pa.Array]]] = {}
    for segment in state.segments:
        for name, kind, rows, values in columns.unpacked(segment.arrays["fields"]):
            parts.setdefault(name.lower(), []).append((kind, rows, values))
    return parts


def names(state: State) -> set[str]:
    """In lower case, with any that only removed documents had."""
    return set(_parts(state))


def fields(state: State, wanted: set[str], advice: str) -> dict[str, columns.Field]:
    parts, live = _parts(state), state.documents.live

    def is_held(name: str) -> bool:
        return any(live[rows[:100]].any() or live[rows].any() for _, rows, _ in parts.get(name, ()))

    if lacking := [name for name in sorted(wanted) if not is_held(name)]:
        known = ", ".join([*BUILT_IN, *filter(is_held, sorted(parts))])
        raise InputError(f"No document has a field {lacking[0]!r}. There are: {known}. {advice}")
    return {name: columns.Field(parts[name], live) for name in sorted(wanted)}
