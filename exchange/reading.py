"""Vector files of any supported format, streamed and checked."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import InputError
from lexspace.exchange import vector_text
from lexspace.exchange.formats import SPARSE_ENTRY, SSPACE_MAGIC, VectorFormat
from lexspace.exchange.vector_text import Entries
from lexspace.numeric.arrays import Array, SparseRows, offsets_of
from lexspace.text import source
from lexspace.text.binary import Cursor

_HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,12})[ \t]*\r?(?:\n|$)", re.ASCII)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BLOCK_BYTES = 4 << 20
_WORD_BYTES = 4 * limits.TOKEN_CHARACTERS


def _is_binary(body: bytes, dimensions: int) -> bool:
    """Whether what follows a word2vec header is raw floats."""
    line = body.lstrip(b"\r\n").partition(b"\n")[0].rstrip(b"\r").decode("latin-1")
    if vector_text.guess_dimensions(line) >= min(dimensions, 8):
        return False
    numbers = body.partition(b" ")[2][: 4 * dimensions]
    return bool(_CONTROL_BYTES.search(body)) or not numbers.isascii()


def _detect(head: bytes) -> VectorFormat:
    for name, magic in SSPACE_MAGIC.items():
        if head.startswith(magic):
            return name
    header = _HEADER.match(head.decode("latin-1"))
    return "word2vec-binary" if header and _is_binary(head[header.end() :], int(header[2])) else "word2vec"


class VectorFile:
    """Opening reads the header. `entries` raises `InputError` at the first fault, naming the entry."""

    def __init__(self, path: source.FilePath, given: VectorFormat | None = None, encoding: str = "utf-8") -> None:
        self._cursor = cursor = Cursor(source.read_bytes(path))
        self._encoding = source.codec_for(encoding).name
        self.format = given or _detect(cursor.peek(1 << 16))
        self.sparse = "sparse" in self.format
        self._stated: int | None = None
        if self.format in SSPACE_MAGIC and cursor.take(4) != SSPACE_MAGIC[self.format]:
            raise InputError(f"is not in the format {self.format}")
        if self.format == "word2vec-binary":
            self._read_header(cursor.until(b"\n", 100).decode("latin-1"), needed=True)
        elif self.format.endswith("binary"):
            self._stated, self.dimensions = cursor.number(">i"), cursor.number(">i")
        else:
            pieces = source.whole_lines(source.decode(filter(None, cursor.rest()), encoding))
            text = next(pieces, "")
            end = 0 if self.format == "glove" else self._read_header(text, needed=self.format != "word2vec")
            if not end:
                self.dimensions = vector_text.guess_dimensions(text)
            self._pieces = vector_text.numbered(chain([text[end:]], pieces), 1 + text.count("\n", 0, end))
        most = limits.SPARSE_DIMENSIONS if self.sparse else limits.IMPORTED_DIMENSIONS
        if self.dimensions < 1 or (self._stated is not None and self._stated < 1):
            raise InputError("holds no vectors")
        if self.dimensions > most:
            raise InputError(f"has {self.dimensions:,} dimensions; the limit for this format is {most:,}")

    def _read_header(self, text: str, *, needed: bool) -> int:
        if header := _HEADER.match(text):
            self._stated, self.dimensions = int(header[1]), int(header[2])
        elif needed:
            raise InputError("does not begin with the numbers of words and of dimensions")
        return header.end() if header else 0

    def entries(self, mapper: Callable[..., Iterator[Any]] = map) -> Iterator[Entries]:
        """Blocks of float32 vectors; `mapper` may parse several at once."""
        if self.format.endswith("binary"):
            found = mapper(self._checked, self._binary_blocks())
        else:
            parse = (
                partial(vector_text.barred, sparse=self.sparse) if self.format in SSPACE_MAGIC else vector_text.spaced
            )
            found = mapper(lambda piece: self._checked(parse(piece, self.dimensions)), self._pieces)
        seen, last = 0, ""
        for block in found:
            if block.words:
                seen, last = seen + len(block.words), block.words[-1]
                yield block
        if self._stated not in (None, seen):
            raise InputError(f"ends after entry {seen:,} ({last!r}), but its header promises {self._stated:,}")

    def _binary_entry(self) -> tuple[str, bytes]:
        cursor = self._cursor
        if self.format != "word2vec-binary":
            word = cursor.java_string()
            return word, cursor.take(
                cursor.number(">i") * SPARSE_ENTRY.itemsize if self.sparse else 8 * self.dimensions
            )
        # Some writers end each vector with a newline, and some do not.
        spelling = cursor.until(b" ", _WORD_BYTES).lstrip(b"\n")
        try:
            return spelling.decode(self._encoding), cursor.take(4 * self.dimensions)
        except UnicodeError:
            raise InputError(f"the word {spelling[:40]!r} is not {self._encoding}; give --encoding") from None

    def _binary_blocks(self) -> Iterator[Entries]:
        words: list[str] = []
        rows: list[bytes] = []
        size, word = 0, ""
        for number in range(1, (self._stated or 0) + 1):
            try:
                word, row = self._binary_entry()
            except InputError as error:
                raise InputError(f"entry {number:,}{f', after {word!r}' * (number > 1)}: {error}") from None
            words.append(word)
            rows.append(row)
            size += len(row) + 64
            if size >= _BLOCK_BYTES or number == self._stated:
                yield Entries(words, self._unpacked(rows))
                words, rows, size = [], [], 0
        if self._cursor.peek(64).strip():
            raise InputError(f"goes on after the {self._stated:,} entries that its header promises")

    def _unpacked(self, rows: list[bytes]) -> Array | SparseRows:
        if not self.sparse:
            return np.frombuffer(b"".join(rows), "<f4" if self.format == "word2vec-binary" else ">f8").reshape(
                len(rows), -1
            )
        pairs = np.frombuffer(b"".join(rows), SPARSE_ENTRY)
        sizes = np.array([len(row) // SPARSE_ENTRY.itemsize for row in rows])
        return SparseRows(offsets_of(sizes), pairs["dimension"].astype(np.int32), pairs["value"])

    def _checked(self, block: Entries) -> Entries:
        words, vectors = block

        def refuse(bad_rows: Array, complaint: str) -> None:
            if len(bad_rows):
                raise InputError(f"the vector of {words[bad_rows[0]][:40]!r} {complaint}")

        with np.errstate(over="ignore", invalid="ignore"):
            values = (vectors.values if isinstance(vectors, SparseRows) else vectors).astype(np.float32, copy=False)
            usable = np.abs(values) <= limits.LARGEST_NUMBER
        unusable = f"holds NaN, or a number beyond {limits.LARGEST_NUMBER:g}"
        if not isinstance(vectors, SparseRows):
            refuse(np.flatnonzero(~usable.all(axis=1)), unusable)
            return Entries(words, values)
        rows, columns = vectors.row_numbers(), vectors.columns
        refuse(rows[~usable], unusable)
        inside = (columns >= 0) & (columns < self.dimensions) & (columns == np.floor(columns))
        refuse(rows[~inside], f"names a dimension outside 0 to {self.dimensions - 1}")
        keys = rows.astype(np.int64) * self.dimensions + columns.astype(np.int64)
        order = np.argsort(keys, kind="stable")
        refuse(rows[1:][np.diff(keys[order]) == 0], "names a dimension twice")
        return Entries(
            words,
            SparseRows(vectors.offsets, columns[order].astype(np.int32), values[order]).where(values[order] != 0),
        )
