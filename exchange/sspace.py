"""S-Space's four formats: text and binary, each dense or sparse."""

import re
import struct
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.errors import InputError
from lexspace.exchange.entries import Entries, Format, Opened, binary_pieces, dense
from lexspace.exchange.lines import (
    Lines,
    dense_lines,
    lines_of,
    opened,
    parsed_numbers,
    refuse,
    single_spaced,
    spelt,
)
from lexspace.numeric.arrays import Array, SparseRows, offsets_of
from lexspace.text.binary import Cursor

_UNFIT = re.compile(r"[|\r\n\0]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_SPARSE_ENTRY = np.dtype([("dimension", ">i4"), ("value", ">f8")])


def _barred(piece: Lines, dimensions: int, *, sparse: bool) -> Entries:
    """A word, a bar, and then its numbers, or pairs of dimension and number."""
    lines, numbers = piece.filled()
    halves = pc.split_pattern(lines, "|", max_splits=1, reverse=True)
    refuse(pc.list_value_length(halves).to_numpy() < 2, lines, numbers, "has no | after its word")
    words, tails = pc.list_element(halves, 0).to_pylist(), pc.list_element(halves, 1)
    cells = pc.split_pattern(
        pc.if_else(pc.equal(tails, ""), None, single_spaced(tails, piece.text)), "," if sparse else " "
    )
    sizes = pc.list_value_length(cells).fill_null(0).to_numpy()
    complaint = "does not hold pairs of dimension and number" if sparse else f"does not hold {dimensions} numbers"
    refuse(sizes % 2 == 1 if sparse else sizes != dimensions, lines, numbers, complaint)
    values = parsed_numbers(cells.flatten(), sizes, lines, numbers, complaint)
    if sparse:
        return Entries(words, SparseRows(offsets_of(sizes // 2), values[::2], values[1::2]))
    return Entries(words, values.reshape(-1, dimensions))


def _java_string(word: str) -> bytes:
    if not word.isascii():
        word = _ASTRAL.sub(lambda match: "".join(map(chr, struct.unpack(">2H", match[0].encode("utf-16-be")))), word)
    return word.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")


def _sparse(vectors: Array | SparseRows) -> SparseRows:
    return vectors if isinstance(vectors, SparseRows) else SparseRows.from_dense(vectors)


@dataclass
class _Marked(Format):
    """A file that begins with four bytes that name its format."""

    magic: bytes
    is_sparse: bool

    def recognises(self, head: bytes) -> bool:
        return head.startswith(self.magic)

    def _skip_magic(self, cursor: Cursor) -> None:
        if cursor.take(len(self.magic)) != self.magic:
            raise InputError("is not in the format that --as names")


class Text(_Marked):
    def open(self, cursor: Cursor, encoding: str) -> Opened:
        self._skip_magic(cursor)
        stated, dimensions, pieces = opened(cursor, encoding, has_header=True)
        return Opened(stated, dimensions, pieces, partial(_barred, dimensions=dimensions, sparse=self.is_sparse))

    def can_hold(self, word: str) -> bool:
        return not _UNFIT.search(word)

    def header(self, words: int, dimensions: int) -> bytes:
        return self.magic + f"{words} {dimensions if words else 0}\n".encode()

    def encode(self, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
        if not self.is_sparse:
            return dense_lines(words, "|", dense(vectors, dimensions))
        rows = _sparse(vectors)
        # S-Space cannot load a row with nothing after the bar.
        empty = rows.offsets[:-1][np.diff(rows.offsets) == 0]
        columns, values = spelt(np.insert(rows.columns, empty, 0)), spelt(np.insert(rows.values, empty, 0))
        pairs = pc.binary_join_element_wise(columns, values, pa.scalar(",", pa.large_string()))
        return lines_of(words, "|", pairs, offsets_of(np.maximum(np.diff(rows.offsets), 1)), ",")


class Binary(_Marked):
    def open(self, cursor: Cursor, encoding: str) -> Opened:
        self._skip_magic(cursor)
        stated, dimensions = cursor.number(">i"), cursor.number(">i")

        def entry() -> tuple[str, bytes]:
            word = cursor.java_string()
            return word, cursor.take(cursor.number(">i") * _SPARSE_ENTRY.itemsize if self.is_sparse else 8 * dimensions)

        def parse(piece: tuple[list[str], list[bytes]]) -> Entries:
            words, rows = piece
            if not self.is_sparse:
                return Entries(words, np.frombuffer(b"".join(rows), ">f8").reshape(-1, dimensions))
            pairs = np.frombuffer(b"".join(rows), _SPARSE_ENTRY)
            sizes = np.array([len(row) // _SPARSE_ENTRY.itemsize for row in rows])
            return Entries(words, SparseRows(offsets_of(sizes), pairs["dimension"].astype(np.int32), pairs["value"]))

        return Opened(stated, dimensions, binary_pieces(cursor, stated, entry), parse)

    def can_hold(self, word: str) -> bool:
        return len(word) < 10_000 or len(_java_string(word)) < 1 << 16

    def header(self, words: int, dimensions: int) -> bytes:
        return self.magic + struct.pack(">2i", words, dimensions if words else 0)

    def encode(self, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
        parts: list[bytes | memoryview] = []
        if not self.is_sparse:
            for word, row in zip(map(_java_string, words), dense(vectors, dimensions).astype(">f8"), strict=True):
                parts += (struct.pack(">H", len(word)), word, row.data)
            return b"".join(parts)
        rows = _sparse(vectors)
        entries = np.empty(len(rows.values), _SPARSE_ENTRY)
        entries["dimension"], entries["value"] = rows.columns, rows.values
        data, bounds, size = entries.view(np.uint8).data, rows.offsets.tolist(), _SPARSE_ENTRY.itemsize
        for word, start, stop in zip(map(_java_string, words), bounds, bounds[1:], strict=False):
            parts += (
                struct.pack(">H", len(word)),
                word,
                struct.pack(">i", stop - start),
                data[start * size : stop * size],
            )
        return b"".join(parts)


TEXT, BINARY = Text(b"\0s\x000", False), Binary(b"\0s\x001", False)
SPARSE_TEXT, SPARSE_BINARY = Text(b"\0s\x002", True), Binary(b"\0s\x003", True)
