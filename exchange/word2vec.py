"""word2vec's text and binary files, and GloVe's, which are its text without the header."""

import logging
import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from lexspace import limits
from lexspace.errors import InputError
from lexspace.exchange import cut_words
from lexspace.exchange.entries import Entries, Format, Opened, binary_pieces, dense
from lexspace.exchange.lines import (
    HEADER,
    NO_HEADER,
    Lines,
    dense_lines,
    guess_dimensions,
    opened,
    parsed_numbers,
    refuse,
    single_spaced,
)
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.text.binary import Cursor

log = logging.getLogger("lexspace")

_UNFIT = re.compile(r"[ \t\r\n\0]")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_ENDS_IN_NUMBER = r"\S -?\d+$"
_ENDS_IN_FRACTION = r"\S -?\d*\.\d+([eE][-+]?\d+)?$"
_WORD_BYTES = 4 * limits.TOKEN_CHARACTERS


def _spaced(piece: Lines, dimensions: int) -> Entries:
    """A word, which may hold spaces, and then its numbers."""
    lines, numbers = piece.filled()
    complaint = f"does not hold a word and {dimensions} numbers"
    cells = pc.split_pattern(single_spaced(lines, piece.text), " ", max_splits=dimensions, reverse=True)
    refuse(pc.list_value_length(cells).to_numpy() <= dimensions, lines, numbers, complaint)
    words = pc.list_element(cells, 0)
    refuse(
        pc.match_substring_regex(words, _ENDS_IN_FRACTION).to_numpy(zero_copy_only=False),
        lines,
        numbers,
        complaint,
    )
    # `route 66` is a word, but not if most rows end that way.
    numbered = pc.match_substring_regex(words, _ENDS_IN_NUMBER).to_numpy(zero_copy_only=False)
    if numbered.sum() > max(1, len(lines) // 2):
        refuse(numbered, lines, numbers, complaint)
    elif numbered.any():
        log.warning("Line %s is read as the word %r.", numbers[numbered][0], words.filter(numbered)[0].as_py()[:40])
    is_number = np.ones((len(lines), dimensions + 1), bool)
    is_number[:, 0] = False
    values = parsed_numbers(
        cells.flatten().filter(is_number.ravel()), np.full(len(lines), dimensions), lines, numbers, complaint
    )
    return Entries(words.to_pylist(), values.reshape(-1, dimensions))


def _is_binary(body: bytes, dimensions: int) -> bool:
    """Whether what follows a word2vec header is raw floats."""
    line = body.lstrip(b"\r\n").partition(b"\n")[0].rstrip(b"\r").decode("latin-1")
    if guess_dimensions(line) >= min(dimensions, 8):
        return False
    numbers = body.partition(b" ")[2][: 4 * dimensions]
    return bool(_CONTROL_BYTES.search(body)) or not numbers.isascii()


@dataclass
class Text(Format):
    is_glove: bool = False

    def open(self, cursor: Cursor, encoding: str) -> Opened:
        stated, dimensions, pieces = opened(cursor, encoding, has_header=False if self.is_glove else None)
        return Opened(stated, dimensions, pieces, partial(_spaced, dimensions=dimensions))

    def can_hold(self, word: str) -> bool:
        return not _UNFIT.search(word)

    def header(self, words: int, dimensions: int) -> bytes:
        return b"" if self.is_glove else f"{words} {dimensions}\n".encode()

    def encode(self, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
        return dense_lines(words, " ", dense(vectors, dimensions))


class Binary(Text):
    def recognises(self, head: bytes) -> bool:
        header = HEADER.match(head.decode("latin-1"))
        return header is not None and _is_binary(head[header.end() :], int(header[2]))

    def open(self, cursor: Cursor, encoding: str) -> Opened:
        if not (header := HEADER.match(cursor.until(b"\n", 100).decode("latin-1"))):
            raise InputError(NO_HEADER)
        stated, dimensions = int(header[1]), int(header[2])

        def entry() -> tuple[str, bytes]:
            # Some writers end each vector with a newline, and some do not.
            spelling = cursor.until(b" ", _WORD_BYTES).lstrip(b"\n")
            try:
                is_plain = spelling.isascii() or encoding != "utf-8"
                return (spelling if is_plain else cut_words.marked(spelling)).decode(encoding), cursor.take(
                    4 * dimensions
                )
            except UnicodeError:
                raise InputError(f"the word {spelling[:40]!r} is not {encoding}; give --encoding") from None

        def parse(piece: tuple[list[str], list[bytes]]) -> Entries:
            return Entries(piece[0], np.frombuffer(b"".join(piece[1]), "<f4").reshape(-1, dimensions))

        return Opened(stated, dimensions, binary_pieces(cursor, stated, entry), parse)

    def encode(self, words: list[str], vectors: Array | SparseRows, dimensions: int) -> bytes:
        parts: list[bytes | memoryview] = []
        for word, row in zip(words, dense(vectors, dimensions).astype("<f4", copy=False), strict=True):
            parts += (word.encode(), b" ", row.data, b"\n")
        return b"".join(parts)


TEXT, BINARY, GLOVE = Text(), Binary(), Text(is_glove=True)
