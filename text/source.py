"""From a path to bytes and to text: decompression and strict decoding."""

import codecs
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from lexspace import limits
from lexspace.errors import InputError, LexspaceError, UsageError
from lexspace.text.compression import decompressed

FilePath = str | os.PathLike[str]

_HEAD_BYTES = 8192
_MAGIC = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "an RTF document",
    b"%!PS": "a PostScript document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF87a": "an image",
    b"GIF89a": "an image",
}
_NOT_TEXT = "binary, not text (if it is UTF-32, or UTF-16 with no byte-order mark, save it as UTF-8)"


class NotTextError(InputError):
    """The file is some other kind of file."""


class EncodingError(InputError):
    """The file holds bytes that its encoding does not have. `fault` says where, without the remedy."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(f"{fault}. {remedy}")
        self.fault = fault


class UnfinishedError(EncodingError):
    """The file ends in the middle of a character."""


def codec_for(encoding: str) -> codecs.CodecInfo:
    """Names mean what they do on the web, where Latin-1 and ASCII are Windows-1252; Python's other names work too."""
    import webencodings

    python = None
    with suppress(LookupError, ValueError):
        "".encode(encoding)
        python = codecs.lookup(encoding)
    web = webencodings.lookup(encoding) or (python and webencodings.lookup(python.name))
    # These two stand for encodings that browsers refuse to read.
    if web and web.name not in ("replacement", "x-user-defined"):
        return codecs.lookup(web.codec_info.name)
    if python is None:
        raise UsageError(f"Unknown encoding {encoding!r}. Try utf-8 or windows-1252.")
    return python


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except LexspaceError:
        raise
    # Each decompressor has an error class of its own, with no common base.
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else f"damaged or cut short ({error})"
        raise InputError(f"cannot be read: {reason}") from error


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def read_bytes(path: FilePath) -> Iterator[bytes]:
    """The decompressed content, a chunk at a time."""
    with _explained(), open(path, "rb") as raw:
        yield from decompressed(raw)


def digest(path: FilePath) -> str:
    """A hash of the decompressed content."""
    hasher = hashlib.sha256()
    for chunk in read_bytes(path):
        hasher.update(chunk)
    return hasher.hexdigest()


def decode(chunks: Iterable[bytes], encoding: str = "utf-8", *, advice: str = "--encoding") -> Iterator[str]:
    """Text with `\\n` line ends. A byte-order mark overrides `encoding`; no byte is dropped or replaced."""
    import webencodings

    decoder = webencodings.IncrementalDecoder(webencodings.Encoding(encoding, codec_for(encoding)), "strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    remedy = "Name its encoding, as in --encoding windows-1252." if advice else "Save it as UTF-8."
    read = lines = 0
    head = b""
    try:
        for chunk in chunks:
            if not read:
                head = chunk[:_HEAD_BYTES]
                _refuse_known_formats(head)
            read += len(chunk)
            text = newlines.decode(decoder.decode(chunk))
            if read == len(chunk) and "\0" in text[:_HEAD_BYTES]:
                raise NotTextError(_NOT_TEXT)
            lines += text.count("\n")
            yield text
    except UnicodeError as error:
        if b"\0" in head and "16" not in getattr(error, "encoding", ""):
            raise NotTextError(_NOT_TEXT) from None
        raise EncodingError(_fault(error, encoding, read, lines), remedy) from None
    try:
        text = newlines.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeError as error:
        raise UnfinishedError(_fault(error, encoding, read, lines), remedy) from None
    # A file shorter than a byte-order mark is decoded only now.
    if "\0" in text:
        raise NotTextError(_NOT_TEXT)
    yield text


def _refuse_known_formats(head: bytes) -> None:
    for magic, kind in _MAGIC.items():
        if head.startswith(magic):
            raise NotTextError(f"{kind}, not text")


def _fault(error: UnicodeError, encoding: str, read: int, lines: int) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return f"cannot be decoded: {error}"
    line = lines + error.object.count(b"\n", 0, error.start) + 1
    name = encoding if error.encoding == "charmap" else error.encoding
    return f"is not {name} at line {line}, byte {read - len(error.object) + error.start}"


def decodes(path: FilePath, encoding: str) -> bool:
    """Whether the file is text in this encoding, as far as it has been written."""
    try:
        for _ in decode(read_bytes(path), encoding):
            continue
    except InputError as error:
        return isinstance(error, UnfinishedError)
    return True


def whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Regroup text so that every piece but the last ends with a line."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        head, newline, tail = chunk.rpartition("\n")
        if newline:
            yield "".join([*held, head, newline])
            held, size = [], 0
        held.append(tail)
        size += len(tail)
        if size > limits.RECORD_CHARACTERS:
            raise InputError(f"has a record longer than the limit of {limits.RECORD_CHARACTERS:,} characters")
    if size:
        yield "".join(held)


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends."""
    for piece in whole_lines(chunks):
        yield from io.StringIO(piece, newline="\n")


def read_lines(path: FilePath, encoding: str | None = None) -> list[str]:
    """The lines of a small file, without their ends. With no `encoding`, the command has no such option."""
    with naming(path):
        chunks = decode(read_bytes(path), encoding or "utf-8", advice="--encoding" if encoding else "")
        return [line.removesuffix("\n") for line in split_lines(chunks)]
