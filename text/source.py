"""From a path to bytes and to text: decompression and strict decoding."""

import codecs
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from lexspace import limits
from lexspace.errors import InputError, UsageError
from lexspace.text import archives, file_types
from lexspace.text.compression import decompressed, explaining_damage

FilePath = str | os.PathLike[str]

_HEAD_BYTES = 8192
_NAME_IT = "Name its encoding, as in --encoding windows-1252."


class EncodingError(InputError):
    """The file holds bytes that its encoding does not have. `fault` says where, without the remedy."""

    def __init__(self, fault: str, remedy: str = _NAME_IT) -> None:
        super().__init__(fault, remedy)
        self.fault = fault

    def __str__(self) -> str:
        return ". ".join(self.args)


class UnfinishedError(EncodingError):
    """The file ends in the middle of a character."""


@cache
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


def read_bytes(path: FilePath) -> Iterator[bytes]:
    """The decompressed content of a file or of an archive's member, a chunk at a time."""
    with explaining_damage():
        if not os.path.lexists(path) and (held := archives.holder_of(os.fspath(path))) and held[1] in held[0].members:
            yield from held[0].chunks(held[1])
        else:
            with open(path, "rb") as raw:
                yield from decompressed(raw)


def digest(path: FilePath) -> str:
    """A hash of the decompressed content."""
    hasher = hashlib.sha256()
    for chunk in read_bytes(path):
        hasher.update(chunk)
    return hasher.hexdigest()


def decode(
    chunks: Iterable[bytes], encoding: str = "utf-8", *, advice: str = "--encoding", path: str = ""
) -> Iterator[str]:
    """Text with `\\n` line ends. A byte-order mark overrides `encoding`; no byte is dropped or replaced."""
    import webencodings

    decoder = webencodings.IncrementalDecoder(webencodings.Encoding(encoding, codec_for(encoding)), "strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    remedy = _NAME_IT if advice else "Save it as UTF-8."
    read = lines = 0
    head = b""
    try:
        for chunk in chunks:
            if not read:
                head = chunk[:_HEAD_BYTES]
                file_types.refuse_known(head)
            read += len(chunk)
            text = newlines.decode(decoder.decode(chunk))
            if (
                read == len(chunk)
                and "\0" in text[:_HEAD_BYTES]
                and not file_types.has_only_stray_nuls(text[:_HEAD_BYTES])
            ):
                raise file_types.binary(head, path)
            lines += text.count("\n")
            yield text
    except UnicodeError as error:
        if b"\0" in head and "16" not in getattr(error, "encoding", ""):
            raise file_types.binary(head, path) from None
        raise EncodingError(_fault(error, encoding, read, lines), remedy) from None
    try:
        text = newlines.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeError as error:
        raise UnfinishedError(_fault(error, encoding, read, lines), remedy) from None
    # A file shorter than a byte-order mark is decoded only now.
    if "\0" in text:
        raise file_types.binary(head, path)
    yield text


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
