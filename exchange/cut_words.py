"""word2vec cuts a long word after so many bytes, even in the middle of a character. Such entries are left out."""

import logging
from collections.abc import Iterator

import numpy as np

from lexspace.exchange.entries import Entries

log = logging.getLogger("lexspace")

# Stands for the broken character. Unicode sets it aside for a program's own use.
_MARK = "\uffff"
_LONG_BYTES = 50


def marked(spelling: bytes) -> bytes:
    """As it is, unless it is UTF-8 that breaks off. A short word in Latin-1 can look so, and is not taken for one."""
    try:
        spelling.decode()
    except UnicodeDecodeError as error:
        whole = spelling[: error.start]
        is_surely_utf8 = not whole.isascii() or len(spelling) - error.start > 1 or len(whole) >= _LONG_BYTES
        if error.reason == "unexpected end of data" and is_surely_utf8:
            return whole + _MARK.encode()
    return spelling


def _with_marks(lines: bytes) -> bytes:
    try:
        lines.decode()
    except UnicodeDecodeError:
        parts = (line.partition(b" ") for line in lines.split(b"\n"))
        return b"\n".join(marked(word) + space + numbers for word, space, numbers in parts)
    return lines


def marked_in_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        # A line's start is held back until its word is whole.
        data = held + chunk
        start = data.rfind(b"\n") + 1
        cut = start if start and b" " not in data[start:] else len(data)
        held = data[cut:]
        yield data[:cut] if data.isascii() else _with_marks(data[:cut])
    yield held


def left_out(block: Entries, before: int) -> Entries:
    """`before` is the number of entries before the block."""
    is_cut = np.array([word.endswith(_MARK) for word in block.words], bool)
    if not is_cut.any() or not isinstance(block.vectors, np.ndarray):
        return block
    for place in np.flatnonzero(is_cut).tolist():
        word = block.words[place].removesuffix(_MARK)
        log.warning("Left out entry %s, whose word is cut in the middle of a character: %r.", before + place + 1, word)
    return Entries([word for word in block.words if not word.endswith(_MARK)], block.vectors[~is_cut])
