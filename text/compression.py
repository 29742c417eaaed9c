"""A file's content, decompressed whole or not at all."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, RawIOBase
from typing import Any

from lexspace.errors import InputError, LexspaceError

CHUNK_BYTES = 1 << 20

_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_GZIP_OR_ZSTD = re.compile(rb"\x1f\x8b|\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_XZ = b"\xfd7zXZ\0"


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except LexspaceError:
        raise
    except MemoryError:
        raise InputError("needs more memory than it may take; raise --memory, or split it") from None
    # Each decompressor and parser has an error class of its own, with no common base.
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else f"damaged or cut short ({error})"
        raise InputError(f"cannot be read: {reason}") from error


def at_most(chunks: Iterator[bytes], most: int, refusal: Callable[[], InputError]) -> Iterator[bytes]:
    for chunk in chunks:
        if (most := most - len(chunk)) < 0:
            raise refusal()
        yield chunk


class _Chunks(RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def as_file(chunks: Iterator[bytes]) -> BufferedReader:
    return BufferedReader(_Chunks(chunks))


def _streams(raw: BufferedReader, start: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]) -> Iterator[bytes]:
    """Python's own readers of these formats stop in silence at a later stream that is damaged or padded."""
    data = b""
    while data or (data := raw.read(CHUNK_BYTES)):
        if not (data := data.lstrip(b"\0")):
            continue
        stream = start()
        while not stream.eof:
            if stream.needs_input and not (data := data or raw.read(CHUNK_BYTES)):
                raise EOFError("it ends inside a stream")
            yield stream.decompress(data, CHUNK_BYTES)
            data = b""
        data = stream.unused_data


def _regrouped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Readers judge a file by its first chunk, which must not depend on where a stream ends."""
    held = bytearray()
    for piece in pieces:
        held += piece
        if len(held) >= CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    if held:
        yield bytes(held)


def decompressed(raw: BufferedReader) -> Iterator[bytes]:
    head = raw.peek(10)
    if _BZIP2.match(head):
        yield from _regrouped(_streams(raw, bz2.BZ2Decompressor))
    elif head.startswith(_XZ):
        yield from _regrouped(_streams(raw, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)))
    elif _GZIP_OR_ZSTD.match(head):
        from xopen import xopen

        with xopen(raw, "rb", threads=0, format="gz" if head[0] == 0x1F else "zst") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    else:
        yield from iter(partial(raw.read, CHUNK_BYTES), b"")
