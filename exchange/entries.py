"""What every format of vector files gives and provides."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.text.binary import Cursor

_BLOCK_BYTES = 4 << 20


class Entries(NamedTuple):
    """Consecutive entries of a vector file."""

    words: list[str]
    vectors: Array | SparseRows


class Opened(NamedTuple):
    """A file past its header: the number of words if that states it, and pieces that `parse` reads in any order."""

    stated: int | None
    dimensions: int
    pieces: Iterable[Any]
    parse: Callable[[Any], Entries]


class Format:
    """One way to write vectors down, and to read them back."""

    is_sparse = False

    def recognises(self, head: bytes) -> bool:
        return False

    def open(self, cursor: Cursor, encoding: str) -> Opened:
        raise NotImplementedError

    def can_hold(self, word: str) -> bool:
        raise NotImplementedError

    def header(self, words: int, dimensions: int) -> bytes:
        raise NotImplementedError

    def encode(self, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
        raise NotImplementedError


def dense(vectors: Array | SparseRows, dimensions: int) -> Array:
    return vectors.dense(dimensions) if isinstance(vectors, SparseRows) else vectors


def binary_pieces(
    cursor: Cursor, stated: int, entry: Callable[[], tuple[str, bytes]]
) -> Iterator[tuple[list[str], list[bytes]]]:
    """Words and their vectors' bytes, a few megabytes at a time."""
    words: list[str] = []
    rows: list[bytes] = []
    size, word = 0, ""
    for number in range(1, stated + 1):
        try:
            word, row = entry()
        except InputError as error:
            after = f", after {word!r}" if number > 1 else ""
            raise InputError(f"entry {number:,}{after}: {error}") from None
        words.append(word)
        rows.append(row)
        size += len(row) + 64
        if size >= _BLOCK_BYTES or number == stated:
            yield words, rows
            words, rows, size = [], [], 0
    if cursor.peek(64).strip():
        raise InputError(f"goes on after the {stated:,} entries that its header promises")
