"""Zip and tar archives as folders. A member's path is the archive's, followed by its own. Nothing is unpacked."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text.compression import CHUNK_BYTES, as_file, at_most, decompressed, explaining_damage
from lexspace.text.file_types import LOCKED, NotTextError, is_hidden

if TYPE_CHECKING:
    import zipfile

_NAME = re.compile(r"\.(?:zip|tgz|tbz2?|txz|tar(?:\.(?:gz|bz2|xz|zst))?)$", re.IGNORECASE)
_TAR_BLOCK = 512
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_OPEN_ARCHIVES = 16


class Member(NamedTuple):
    """The signature changes with the content. Without one, the member is a link or a device."""

    size: int
    signature: str
    # Its entry in a zip archive, or where it starts in a tar archive.
    place: Any = None


def has_archive_name(path: str) -> bool:
    return bool(_NAME.search(path))


def is_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path) or (has_archive_name(os.fspath(path)) and os.path.isfile(path))


def allowance(size: int) -> int:
    """The bytes that an archive of this size may expand to, with all that it holds."""
    return limits.EXPANDED_BYTES + limits.EXPANSION * size


def too_expansive() -> InputError:
    return InputError(
        f"expands past the limit of {limits.EXPANDED_BYTES // 10**6} MB and {limits.EXPANSION} times its size; "
        "unpack it yourself if you trust it"
    )


def opened_zip(file: io.BufferedIOBase, most: int) -> "zipfile.ZipFile":
    """Python reads no more of a member than the archive says that it has."""
    import zipfile

    opened = zipfile.ZipFile(file)
    if sum(entry.file_size for entry in opened.infolist()) > most:
        raise too_expansive()
    return opened


class _Stream:
    """A tar archive's decompressed bytes, as a file that can only go forwards."""

    def __init__(self, raw: io.BufferedReader, most: int) -> None:
        self._raw = raw
        self._file = as_file(at_most(decompressed(raw), most, too_expansive))
        self._position = 0
        self.last_read = b""

    def __del__(self) -> None:
        self._raw.close()

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        self.last_read = self._file.read(min(size, CHUNK_BYTES))
        self._position += len(self.last_read)
        return self.last_read

    def pieces(self, size: int) -> Iterator[bytes]:
        stop = self._position + size
        while self._position < stop:
            if not self.read(stop - self._position):
                raise EOFError("it ends inside a file")
            yield self.last_read

    def seek(self, position: int) -> None:
        for _ in self.pieces(position - self._position):
            continue


class Archive:
    """`members` are by their names, in the archive's order, and without the hidden ones."""

    def __init__(self, opener: Callable[[], io.BufferedReader], most: int, depth: int) -> None:
        self._opener = opener
        self._most = most
        self._depth = depth
        self._zip: zipfile.ZipFile | None = None
        self._idle: list[_Stream] = []
        self._inner: tuple[str, Archive] | None = None
        self.members: dict[str, Member] = {}
        self._raw = opener()
        with explaining_damage():
            for given, member in self._zip_members() if self._raw.peek(2).startswith(b"PK") else self._tar_members():
                names = [name for name in re.split(r"[/\\]", given.replace("\0", "")) if name not in ("", ".", "..")]
                if names and not any(map(is_hidden, names)):
                    self.members[os.path.join(*names)] = member
                if len(self.members) > limits.ARCHIVE_FILES:
                    raise InputError(f"holds more than the limit of {limits.ARCHIVE_FILES:,} files")
        self._size = sum(member.size for member in self.members.values())

    def __del__(self) -> None:
        if "_raw" in vars(self):
            self._raw.close()

    def _zip_members(self) -> Iterator[tuple[str, Member]]:
        self._zip = opened_zip(self._raw, self._most)
        for entry in self._zip.infolist():
            name = entry.filename
            if not entry.flag_bits & _UTF8_NAME and not name.isascii():
                # macOS and Linux write UTF-8 without saying so.
                as_utf8 = name.encode("cp437", "replace").decode(errors="replace")
                name = name if "\ufffd" in as_utf8 else as_utf8
            is_link = entry.external_attr >> 28 == 0o12
            if not name.endswith(("/", "\\")):
                yield name, Member(entry.file_size, "" if is_link else f"{entry.file_size}:{entry.CRC}", entry)

    def _tar_members(self) -> Iterator[tuple[str, Member]]:
        import tarfile

        stream: Any = _Stream(self._raw, self._most)
        for entry in tarfile.TarFile(fileobj=stream, encoding="utf-8", errors="backslashreplace"):
            if entry.offset_data + entry.size > self._most:
                raise too_expansive()
            if entry.isreg() and not entry.issparse():
                checksum = 0
                for piece in stream.pieces(entry.size):
                    checksum = zlib.crc32(piece, checksum)
                yield entry.name, Member(entry.size, f"{entry.size}:{checksum}", entry.offset_data)
            elif not entry.isdir():
                yield entry.name, Member(0, "")
        # Python takes a damaged or missing header for the end of the archive.
        if stream.last_read != bytes(_TAR_BLOCK):
            raise EOFError("its list of files breaks off")
        while stream.read(CHUNK_BYTES):
            continue

    def _stored(self, member: Member) -> Iterator[bytes]:
        if self._zip:
            if member.place.flag_bits & _ENCRYPTED:
                raise NotTextError(LOCKED)
            with self._zip.open(member.place) as file:
                yield from iter(partial(file.read, CHUNK_BYTES), b"")
            return
        # Members are asked for in their order, so one pass serves them all.
        stream = self._idle.pop() if self._idle else None
        if stream is None or stream.tell() > member.place:
            stream = _Stream(self._opener(), self._most)
        try:
            stream.seek(member.place)
            yield from stream.pieces(member.size)
        except GeneratorExit:
            self._idle = [stream]
            raise
        self._idle = [stream]

    def _share(self, member: Member) -> int:
        return self._most * (member.size + 1) // (self._size + 1)

    def chunks(self, name: str) -> Iterator[bytes]:
        """A member's content, decompressed."""
        member = self.members[name]
        return at_most(decompressed(as_file(self._stored(member))), self._share(member), too_expansive)

    def inner(self, name: str) -> "Archive":
        """A member that is itself an archive. It is held in memory."""
        if self._inner is None or self._inner[0] != name:
            member = self.members[name]
            if self._depth >= limits.ARCHIVE_DEPTH or member.size > limits.INNER_ARCHIVE_BYTES:
                raise InputError(
                    f"is past the limit for archives in archives, which is {limits.ARCHIVE_DEPTH} deep and "
                    f"{limits.INNER_ARCHIVE_BYTES // 10**6} MB; unpack the outer one"
                )
            with explaining_damage():
                data = b"".join(self._stored(member))
            opener = partial(_in_memory, data)
            self._inner = name, Archive(opener, self._share(member), self._depth + 1)
        return self._inner[1]


def _in_memory(data: bytes) -> Any:
    return io.BufferedReader(io.BytesIO(data))  # type: ignore[arg-type,unused-ignore]


@lru_cache(_OPEN_ARCHIVES)
def _listed(path: str, size: int, *_: int) -> Archive | str:
    """Or why it cannot be read, which is as costly to find out."""
    try:
        return Archive(lambda: open(path, "rb"), allowance(size), 1)
    except InputError as error:
        return str(error)


def _on_disk(path: str) -> Archive:
    with explaining_damage():
        status = os.stat(path)
        archive = _listed(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if isinstance(archive, str):
        raise InputError(archive)
    return archive


def close_all() -> None:
    _listed.cache_clear()


def holder_of(path: str) -> tuple[Archive, str] | None:
    """The innermost archive on the way to a path, and the name that the path would have there."""
    archive, start = None, 0
    for end in (found.start() for found in re.finditer(re.escape(os.sep), path)):
        name = path[start:end]
        if has_archive_name(name) and (name in archive.members if archive else os.path.isfile(name)):
            archive, start = archive.inner(name) if archive else _on_disk(name), end + 1
    return (archive, path[start:]) if archive else None


def member_at(path: str) -> Member | None:
    held = holder_of(path)
    return held[0].members.get(held[1]) if held else None


def walk(path: str) -> Iterator[tuple[str, Member | InputError]]:
    """The paths of an archive's members and of theirs. An archive that cannot be read is given with the reason."""
    try:
        held = holder_of(path)
        archive = held[0].inner(held[1]) if held else _on_disk(path)
    except InputError as error:
        yield path, error
        return
    for name, member in archive.members.items():
        if has_archive_name(name) and member.signature:
            yield from walk(os.path.join(path, name))
        else:
            yield os.path.join(path, name), member
