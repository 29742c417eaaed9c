"""Vectors as lines of text, as far as the formats share them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.errors import InputError
from lexspace.exchange import cut_words
from lexspace.numeric.arrays import Array, offsets_of
from lexspace.store.session import list_array
from lexspace.text import source
from lexspace.text.binary import Cursor

# The numbers of words and of dimensions.
HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,12})[ \t]*\r?(?:\n|$)", re.ASCII)
NO_HEADER = "does not begin with the numbers of words and of dimensions"

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)


class Lines(NamedTuple):
    """Whole lines of a file, and the number of the first."""

    first: int
    text: str

    def filled(self) -> tuple[pa.Array, Array]:
        """The lines that are not blank, and their numbers."""
        lines = pc.ascii_rtrim(pc.split_pattern(pa.array([self.text], pa.large_string()), "\n").flatten(), " \t")
        kept = np.flatnonzero(pc.binary_length(lines).to_numpy())
        return lines.take(kept), self.first + kept


def _numbered(pieces: Iterator[str], first: int) -> Iterator[Lines]:
    for text in pieces:
        yield Lines(first, text)
        first += text.count("\n")


def opened(cursor: Cursor, encoding: str, *, has_header: bool | None) -> tuple[int | None, int, Iterator[Lines]]:
    """The number of words if it is stated, the number of dimensions, and the entries' lines."""
    chunks = cut_words.marked_in_lines(cursor.rest()) if encoding == "utf-8" else cursor.rest()
    pieces = source.whole_lines(source.decode(filter(None, chunks), encoding))
    text = next(pieces, "")
    header = None if has_header is False else HEADER.match(text)
    if has_header and not header:
        raise InputError(NO_HEADER)
    end = header.end() if header else 0
    lines = _numbered(chain([text[end:]], pieces), 1 + text.count("\n", 0, end))
    return (int(header[1]), int(header[2]), lines) if header else (None, guess_dimensions(text), lines)


def guess_dimensions(text: str) -> int:
    """The commonest number of numbers that end a line, for a file with no header."""

    def trailing(line: str) -> int:
        fields = re.split("[ \t]+", line.strip(" \t"))[:0:-1]
        return next((place for place, item in enumerate(fields) if not _NUMBER.fullmatch(item)), len(fields))

    sizes = Counter(trailing(line) for line in text.split("\n", 30)[:30] if line.strip(" \t"))
    return sizes.most_common(1)[0][0] if sizes else 0


def refuse(bad: Array, lines: pa.Array, numbers: Array, complaint: str) -> None:
    if bad.any():
        row = int(np.argmax(bad))
        word = re.split("[ \t|]", lines[row].as_py(), maxsplit=1)[0]
        raise InputError(f"line {numbers[row]} ({word[:40]!r}) {complaint}")


def parsed_numbers(cells: pa.Array, sizes: Array, lines: pa.Array, numbers: Array, complaint: str) -> Array:
    try:
        return np.asarray(cells.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        wrong = ~pc.match_substring_regex(cells, f"(?i)^(?:{_NUMBER.pattern})$").to_numpy(zero_copy_only=False)
        row = np.searchsorted(offsets_of(sizes), np.argmax(wrong), "right") - 1
        refuse(np.arange(len(sizes)) == row, lines, numbers, complaint)
        raise


def single_spaced(lines: pa.Array, text: str) -> pa.Array:
    return pc.replace_substring_regex(lines, "[ \t]+", " ") if "\t" in text or "  " in text else lines


def lines_of(words: list[str], mark: str, cells: pa.Array, offsets: Array, separator: str) -> bytes:
    def scalar(text: str) -> pa.Scalar:
        return pa.scalar(text, pa.large_string())

    numbers = pc.binary_join(list_array(offsets, cells), scalar(separator))
    lines = pc.binary_join_element_wise(
        pa.array(words, pa.large_string()), scalar(mark), numbers, scalar("\n"), scalar("")
    )
    return bytes(pc.binary_join(list_array(np.array([0, len(lines)]), lines), scalar(""))[0].as_buffer())


def spelt(numbers: Array) -> pa.Array:
    """The shortest text that reads back as the same number."""
    return pa.array(numbers).cast(pa.large_string())


def dense_lines(words: list[str], mark: str, matrix: Array) -> bytes:
    return lines_of(words, mark, spelt(matrix.ravel()), np.arange(len(words) + 1) * matrix.shape[1], " ")
