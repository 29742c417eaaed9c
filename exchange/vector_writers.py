"""Vectors as the bytes of each file format."""

import json
import re
import struct
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.exchange.formats import SPARSE_ENTRY, SSPACE_MAGIC, VectorFormat
from lexspace.numeric.arrays import Array, SparseRows, offsets_of
from lexspace.store.session import list_array

_UNFIT = {"sspace": re.compile(r"[|\r\n\0]"), "word2vec": re.compile(r"[ \t\r\n\0]")}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def _java_string(word: str) -> bytes:
    if not word.isascii():
        word = _ASTRAL.sub(lambda match: "".join(map(chr, struct.unpack(">2H", match[0].encode("utf-16-be")))), word)
    return word.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")


def can_hold(name: VectorFormat, word: str) -> bool:
    if name in ("sspace-binary", "sspace-sparse-binary"):
        return len(word) < 10_000 or len(_java_string(word)) < 1 << 16
    return not _UNFIT["sspace" if name in SSPACE_MAGIC else "word2vec"].search(word)


def header(name: VectorFormat, words: int, dimensions: int) -> bytes:
    magic = SSPACE_MAGIC.get(name, b"")
    if magic and name.endswith("binary"):
        return magic + struct.pack(">2i", words, dimensions if words else 0)
    return b"" if name == "glove" else magic + f"{words} {dimensions if words or not magic else 0}\n".encode()


def _text(words: list[str], mark: str, cells: pa.Array, offsets: Array, separator: str) -> bytes:
    def scalar(text: str) -> pa.Scalar:
        return pa.scalar(text, pa.large_string())

    numbers = pc.binary_join(list_array(offsets, cells), scalar(separator))
    lines = pc.binary_join_element_wise(
        pa.array(words, pa.large_string()), scalar(mark), numbers, scalar("\n"), scalar("")
    )
    return bytes(pc.binary_join(list_array(np.array([0, len(lines)]), lines), scalar(""))[0].as_buffer())


def _spelt(numbers: Array) -> pa.Array:
    """The shortest text that reads back as the same number."""
    return pa.array(numbers).cast(pa.large_string())


def _sparse(name: VectorFormat, words: list[str], rows: SparseRows) -> bytes:
    if name == "sspace-sparse-text":
        # S-Space cannot load a row with nothing after the bar.
        empty = rows.offsets[:-1][np.diff(rows.offsets) == 0]
        columns, values = _spelt(np.insert(rows.columns, empty, 0)), _spelt(np.insert(rows.values, empty, 0))
        pairs = pc.binary_join_element_wise(columns, values, pa.scalar(",", pa.large_string()))
        return _text(words, "|", pairs, offsets_of(np.maximum(np.diff(rows.offsets), 1)), ",")
    entries = np.empty(len(rows.values), SPARSE_ENTRY)
    entries["dimension"], entries["value"] = rows.columns, rows.values
    data, bounds, size = entries.view(np.uint8).data, rows.offsets.tolist(), SPARSE_ENTRY.itemsize
    parts: list[bytes | memoryview] = []
    for word, start, stop in zip(map(_java_string, words), bounds, bounds[1:], strict=False):
        parts += (
            struct.pack(">H", len(word)),
            word,
            struct.pack(">i", stop - start),
            data[start * size : stop * size],
        )
    return b"".join(parts)


def encode(name: VectorFormat, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
    if "sparse" in name:
        return _sparse(name, words, vectors if isinstance(vectors, SparseRows) else SparseRows.from_dense(vectors))
    matrix = vectors.dense(dimensions) if isinstance(vectors, SparseRows) else vectors
    if not name.endswith("binary"):
        return _text(
            words,
            "|" if name in SSPACE_MAGIC else " ",
            _spelt(matrix.ravel()),
            np.arange(len(words) + 1) * dimensions,
            " ",
        )
    parts: list[bytes | memoryview] = []
    if name == "word2vec-binary":
        for word, row in zip(words, matrix.astype("<f4", copy=False), strict=True):
            parts += (word.encode(), b" ", row.data, b"\n")
    else:
        for spelling, row in zip(map(_java_string, words), matrix.astype(">f8"), strict=True):
            parts += (struct.pack(">H", len(spelling)), spelling, row.data)
    return b"".join(parts)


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
        line = f'{"," * bool(number)}\n{json.dumps(word, ensure_ascii=False)}: {{"plus": {plus}, "minus": {minus}}}'
        file.write(line.encode())
    file.write(b"\n}}\n")
