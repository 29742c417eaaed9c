"""Saved index vectors: our JSON, or the file that S-Space's --saveVectors writes."""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from lexspace import limits
from lexspace.errors import InputError
from lexspace.numeric.arrays import SparseRows, offsets_of
from lexspace.spaces.random import java
from lexspace.text import source
from lexspace.text.binary import Cursor
from lexspace.text.readers.json_records import parse_json

# Each word's positive and negative dimensions, and the vectors' length if the file states it.
_Saved = tuple[dict[Any, tuple[Any, Any]], Any]


def _field(instance: object, name: str) -> Any:
    if not isinstance(instance, java.Instance) or name not in instance.fields:
        raise InputError("is a Java object, but not S-Space's index vectors")
    return instance.fields[name]


def _from_java(cursor: Cursor) -> _Saved:
    generated = _field(java.read_object(cursor), "m")
    items = getattr(_field(generated, "termToItem"), "extra", [])
    pairs = ((word, vector) for word, vector in zip(items[::2], items[1::2], strict=False) if isinstance(word, str))
    mapping = {
        word: (_field(vector, "positiveDimensions"), _field(vector, "negativeDimensions")) for word, vector in pairs
    }
    return mapping, _field(_field(generated, "generator"), "indexVectorLength")


def _from_json(cursor: Cursor) -> _Saved:
    saved = parse_json("".join(source.decode(cursor.rest(), advice="")))
    length = None
    if isinstance(saved, dict) and isinstance(saved.get("dimensions"), int):
        length, saved = saved["dimensions"], saved.get("vectors")
    if not isinstance(saved, dict) or not all(isinstance(entry, dict) for entry in saved.values()):
        raise InputError("holds no index vectors; `export --as index-vectors` shows the form")
    return {word: (entry.get("plus"), entry.get("minus")) for word, entry in saved.items()}, length


def _is_ternary(plus: object, minus: object, length: int) -> bool:
    if not isinstance(plus, list) or not isinstance(minus, list) or len(plus) + len(minus) > limits.NONZEROS:
        return False
    both = plus + minus
    return all(type(place) is int and 0 <= place < length for place in both) and len(set(both)) == len(both)


def read_index_vectors(path: source.FilePath, dimensions: int | None) -> tuple[list[str], SparseRows, int]:
    """Words, their vectors and the vectors' length, which must agree with `dimensions` if that is given."""
    with source.naming(path):
        cursor = Cursor(source.read_bytes(path))
        mapping, length = _from_java(cursor) if cursor.peek(4) == java.MAGIC else _from_json(cursor)
        length = dimensions if length is None else length
        if not isinstance(length, int) or not 0 < length <= limits.SPARSE_DIMENSIONS:
            raise InputError(f"does not state a length from 1 to {limits.SPARSE_DIMENSIONS:,}; give the dimensions")
        if dimensions not in (None, length):
            raise InputError(f"its vectors have {length} dimensions, not the {dimensions} asked for")
        mapping.pop("", None)
        for word, (plus, minus) in mapping.items():
            if not _is_ternary(plus, minus, length) or word.encode(errors="replace").decode() != word:
                raise InputError(
                    f"the vector of {word!r} is not up to {limits.NONZEROS} distinct dimensions below {length}"
                )
    columns = np.array([place for plus, minus in mapping.values() for place in plus + minus], np.int32)
    sizes = np.array([(len(plus), len(minus)) for plus, minus in mapping.values()], np.int64).reshape(-1, 2)
    signs = np.repeat(np.tile(np.array([1, -1], np.int8), len(sizes)), sizes.ravel())
    return list(mapping), SparseRows(offsets_of(sizes.sum(axis=1)), columns, signs), length


def write_index_vectors(file: BinaryIO, words: Iterable[str], vectors: SparseRows, dimensions: int) -> None:
    """One JSON object, with a line for each word."""
    file.write(b'{"dimensions": %d, "vectors": {' % dimensions)
    bounds, columns, signs = (part.tolist() for part in vectors)
    for number, word in enumerate(words):
        entries = sorted(
            zip(
                columns[bounds[number] : bounds[number + 1]],
                signs[bounds[number] : bounds[number + 1]],
                strict=True,
            )
        )
        plus, minus = ([place for place, sign in entries if sign == wanted] for wanted in (1, -1))
        comma = "," if number else ""
        line = f'{comma}\n{json.dumps(word, ensure_ascii=False)}: {{"plus": {plus}, "minus": {minus}}}'
        file.write(line.encode())
    file.write(b"\n}}\n")
