"""Vector files of any supported format, streamed and checked."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import InputError
from lexspace.exchange import cut_words, formats
from lexspace.exchange.entries import Entries
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.text import file_types, source
from lexspace.text.binary import Cursor


class VectorFile:
    """Opening reads the header. `entries` raises `InputError` at the first fault, naming the entry."""

    def __init__(self, path: source.FilePath, given: str | None = None, encoding: str = "utf-8") -> None:
        cursor, encoding = Cursor(source.read_bytes(path)), source.codec_for(encoding).name
        file_types.refuse_known(cursor.peek(1 << 10))
        self.format = given or formats.name_for(cursor.peek(1 << 16))
        reader = formats.format_named(self.format)
        self._stated, self.dimensions, self._pieces, self._parse = reader.open(cursor, encoding)
        most = limits.SPARSE_DIMENSIONS if reader.is_sparse else limits.IMPORTED_DIMENSIONS
        if self.dimensions < 1 or (self._stated is not None and self._stated < 1):
            raise InputError("holds no vectors")
        if self.dimensions > most:
            raise InputError(f"has {self.dimensions:,} dimensions; the limit for this format is {most:,}")

    def entries(self, mapper: Callable[..., Iterator[Any]] = map) -> Iterator[Entries]:
        """Blocks of float32 vectors; `mapper` may parse several at once."""
        found = mapper(lambda piece: self._checked(self._parse(piece)), self._pieces)
        seen, last = 0, ""
        for block in found:
            if block.words:
                yield cut_words.left_out(block, seen)
                seen, last = seen + len(block.words), block.words[-1]
        if self._stated not in (None, seen):
            raise InputError(f"ends after entry {seen:,} ({last!r}), but its header promises {self._stated:,}")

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
