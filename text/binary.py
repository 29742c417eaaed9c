"""Reading a binary file piece by piece, without trusting the sizes that it states."""

import struct
from collections.abc import Iterator
from typing import Any

from lexspace.errors import InputError


class Cursor:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._buffer = b""
        self._at = 0

    def peek(self, size: int) -> bytes:
        """The next bytes, or fewer at the end of the file."""
        if self._at + size > len(self._buffer):
            parts = [self._buffer[self._at :]]
            held = len(parts[0])
            while held < size and (chunk := next(self._chunks, b"")):
                parts.append(chunk)
                held += len(chunk)
            self._buffer, self._at = b"".join(parts), 0
        return self._buffer[self._at : self._at + size]

    def take(self, size: int) -> bytes:
        data = self.peek(size) if size >= 0 else b""
        if len(data) != size:
            raise InputError("the file is cut short")
        self._at += size
        return data

    def until(self, mark: bytes, most: int) -> bytes:
        """The bytes before the next `mark`, which is passed over."""
        end = self._buffer.find(mark, self._at, self._at + most) - self._at
        if end < 0 and (end := self.peek(most).find(mark)) < 0:
            raise InputError("the file is cut short, or a word has no end")
        return self.take(end + 1)[:-1]

    def number(self, layout: str) -> Any:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))[0]

    def java_string(self) -> str:
        """A length, then Java's modified UTF-8, which spells NUL in two bytes and astral characters in six."""
        data = self.take(self.number(">H"))
        try:
            text = data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
            return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise InputError(f"the word {data[:40]!r} is not valid Unicode") from None

    def rest(self) -> Iterator[bytes]:
        yield self._buffer[self._at :]
        yield from self._chunks
