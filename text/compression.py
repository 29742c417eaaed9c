"""A file's content, decompressed whole or not at all."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader

CHUNK_BYTES = 1 << 20

_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_XZ = b"\xfd7zXZ\0"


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
    from xopen import xopen

    head = raw.peek(10)
    if _BZIP2.match(head):
        yield from _regrouped(_streams(raw, bz2.BZ2Decompressor))
    elif head.startswith(_XZ):
        yield from _regrouped(_streams(raw, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)))
    else:
        with xopen(raw, "rb", threads=0) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
