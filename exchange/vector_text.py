"""Vector files in text: word2vec, GloVe, and S-Space's dense and sparse text."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, SparseRows, offsets_of

log = logging.getLogger("lexspace")

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_ENDS_IN_NUMBER = r"\S -?\d+$"
_ENDS_IN_FRACTION = r"\S -?\d*\.\d+([eE][-+]?\d+)?$"


class Entries(NamedTuple):
    """Consecutive entries of a vector file."""

    words: list[str]
    vectors: Array | SparseRows


class Lines(NamedTuple):
    """Whole lines of a file, and the number of the first."""

    first: int
    text: str

    def filled(self) -> tuple[pa.Array, Array]:
        """The lines that are not blank, and their numbers."""
        lines = pc.ascii_rtrim(pc.split_pattern(pa.array([self.text], pa.large_string()), "\n").flatten(), " \t")
        kept = np.flatnonzero(pc.binary_length(lines).to_numpy())
        return lines.take(kept), self.first + kept


def numbered(pieces: Iterable[str], first: int) -> Iterator[Lines]:
    for text in pieces:
        yield Lines(first, text)
        first += text.count("\n")


def guess_dimensions(text: str) -> int:
    """The commonest number of numbers that end a line, for a file with no header."""

    def trailing(line: str) -> int:
        fields = re.split("[ \t]+", line.strip(" \t"))[:0:-1]
        return next((place for place, item in enumerate(fields) if not _NUMBER.fullmatch(item)), len(fields))

    sizes = Counter(trailing(line) for line in text.split("\n", 30)[:30] if line.strip(" \t"))
    return sizes.most_common(1)[0][0] if sizes else 0


def _refuse(bad: Array, lines: pa.Array, numbers: Array, complaint: str) -> None:
    if bad.any():
        row = int(np.argmax(bad))
        word = re.split("[ \t|]", lines[row].as_py(), maxsplit=1)[0]
        raise InputError(f"line {numbers[row]} ({word[:40]!r}) {complaint}")


def _numbers(cells: pa.Array, sizes: Array, lines: pa.Array, numbers: Array, complaint: str) -> Array:
    try:
        return np.asarray(cells.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        wrong = ~pc.match_substring_regex(cells, f"(?i)^(?:{_NUMBER.pattern})$").to_numpy(zero_copy_only=False)
        row = np.searchsorted(offsets_of(sizes), np.argmax(wrong), "right") - 1
        _refuse(np.arange(len(sizes)) == row, lines, numbers, complaint)
        raise


def _single_spaced(lines: pa.Array, text: str) -> pa.Array:
    return pc.replace_substring_regex(lines, "[ \t]+", " ") if "\t" in text or "  " in text else lines


def spaced(piece: Lines, dimensions: int) -> Entries:
    """A word, which may hold spaces, and then its numbers."""
    lines, numbers = piece.filled()
    complaint = f"does not hold a word and {dimensions} numbers"
    cells = pc.split_pattern(_single_spaced(lines, piece.text), " ", max_splits=dimensions, reverse=True)
    _refuse(pc.list_value_length(cells).to_numpy() <= dimensions, lines, numbers, complaint)
    words = pc.list_element(cells, 0)
    _refuse(
        pc.match_substring_regex(words, _ENDS_IN_FRACTION).to_numpy(zero_copy_only=False),
        lines,
        numbers,
        complaint,
    )
    # `route 66` is a word, but not if most rows end that way.
    numbered = pc.match_substring_regex(words, _ENDS_IN_NUMBER).to_numpy(zero_copy_only=False)
    if numbered.sum() > max(1, len(lines) // 2):
        _refuse(numbered, lines, numbers, complaint)
    elif numbered.any():
        log.warning("Line %s is read as the word %r.", numbers[numbered][0], words.filter(numbered)[0].as_py()[:40])
    is_number = np.ones((len(lines), dimensions + 1), bool)
    is_number[:, 0] = False
    values = _numbers(
        cells.flatten().filter(is_number.ravel()), np.full(len(lines), dimensions), lines, numbers, complaint
    )
    return Entries(words.to_pylist(), values.reshape(-1, dimensions))


def barred(piece: Lines, dimensions: int, *, sparse: bool) -> Entries:
    """A word, a bar, and then its numbers, or pairs of dimension and number."""
    lines, numbers = piece.filled()
    halves = pc.split_pattern(lines, "|", max_splits=1, reverse=True)
    _refuse(pc.list_value_length(halves).to_numpy() < 2, lines, numbers, "has no | after its word")
    words, tails = pc.list_element(halves, 0).to_pylist(), pc.list_element(halves, 1)
    cells = pc.split_pattern(
        pc.if_else(pc.equal(tails, ""), None, _single_spaced(tails, piece.text)), "," if sparse else " "
    )
    sizes = pc.list_value_length(cells).fill_null(0).to_numpy()
    complaint = "does not hold pairs of dimension and number" if sparse else f"does not hold {dimensions} numbers"
    _refuse(sizes % 2 == 1 if sparse else sizes != dimensions, lines, numbers, complaint)
    values = _numbers(cells.flatten(), sizes, lines, numbers, complaint)
    if sparse:
        return Entries(words, SparseRows(offsets_of(sizes // 2), values[::2], values[1::2]))
    return Entries(words, values.reshape(-1, dimensions))
