"""Finding the files under the paths that a user names."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lexspace.errors import InputError
from lexspace.store.database import SIDECAR_MARK
from lexspace.text import archives, file_types

_TEMPORARY = re.compile(r"(?:~|\.(?:sw[a-p]|swx|tmp|temp|part|partial|crdownload))$|^~\$|^#.*#$", re.IGNORECASE)

SYSTEM_FILE = "a system file"


class Found(NamedTuple):
    """A file by its resolved path, and by the path under which the walk met it. With an outcome it is not read."""

    path: str
    met_at: str
    signature: str = ""
    size: int = 0
    outcome: str = ""
    reason: str = ""


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def ancestry(path: str) -> Iterator[str]:
    """The path, its folder, and so on up to the root."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def is_within(path: str, folders: Collection[str]) -> bool:
    return bool(folders) and any(step in folders for step in ancestry(path))


def as_link(path: str) -> str:
    """Resolved in all but its last name."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def printable(path: str) -> str:
    """The path as text that can be stored; it differs only if the name is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def signature_of(status: os.stat_result) -> str:
    # The change time catches edits that restore the size and the modification time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def signature_at(path: str) -> str:
    """Of a file or of an archive's member; empty if there is none, or it cannot be reached."""
    with suppress(OSError, InputError):
        if member := archives.member_at(path):
            return member.signature
        if os.path.isfile(path):
            return signature_of(os.stat(path))
    return ""


def is_gone(path: str) -> bool:
    """Whether no file is there for certain; one that cannot be reached may still be."""
    try:
        return stat.S_ISDIR(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        with suppress(InputError):
            return not archives.member_at(path)
        return False
    except OSError:
        return False


class Walk:
    """Yields each file once, however many links lead to it."""

    def __init__(self, index: Path) -> None:
        self._index = str(index)
        self._seen: set[str] = set()

    def files(self, starts: Sequence[str], *, named: bool = False) -> Iterator[Found]:
        """The files, and all files in the folders, by name. A `named` file is read even if it looks temporary."""
        for item in self._files(starts, set(starts) if named else set()):
            if (path := printable(item.path)) != item.path:
                outcome, reason = item.outcome or "failed", item.reason or "has a name that is not UTF-8; rename it"
                yield Found(path, printable(item.met_at), outcome=outcome, reason=reason)
            else:
                yield item._replace(met_at=printable(item.met_at))

    def _files(self, starts: Sequence[str], named: set[str]) -> Iterator[Found]:
        pending = [(os.path.realpath(start), start) for start in reversed(starts)]
        # Links come last, so that a file is met under its own name if it can be.
        links: list[tuple[str, str]] = []
        while pending or links:
            path, met_at = (pending or links).pop()
            if path in self._seen or path == self._index + ".wal":
                continue
            self._seen.add(path)
            try:
                status = os.stat(path)
                if stat.S_ISREG(status.st_mode) and archives.has_archive_name(path):
                    yield from _members(path, met_at)
                elif not stat.S_ISDIR(status.st_mode):
                    yield self._file(path, met_at, status, met_at in named)
                for entry in _entries(path) if stat.S_ISDIR(status.st_mode) else ():
                    if entry.is_symlink():
                        links.append((os.path.realpath(entry.path), os.path.join(met_at, entry.name)))
                    else:
                        pending.append((entry.path, os.path.join(met_at, entry.name)))
            except NotADirectoryError:
                # A member of an archive was named.
                with suppress(InputError):
                    if member := archives.member_at(path):
                        yield _judged(path, met_at, member.signature, member.size, met_at in named)
            except OSError as error:
                if os.path.islink(met_at) and not os.path.exists(met_at):
                    yield Found(met_at, met_at, outcome="skipped", reason="a link that leads nowhere")
                elif not isinstance(error, FileNotFoundError):
                    yield Found(path, met_at, outcome="failed", reason=f"cannot be read: {error.strerror}")

    def _file(self, path: str, met_at: str, status: os.stat_result, named: bool) -> Found:
        if path == self._index:
            return Found(path, met_at, outcome="skipped", reason="the index itself")
        return _judged(
            path, met_at, signature_of(status) if stat.S_ISREG(status.st_mode) else "", status.st_size, named
        )


def _judged(path: str, met_at: str, signature: str, size: int, named: bool = False) -> Found:
    name = os.path.basename(met_at)
    if not signature:
        return Found(path, met_at, outcome="skipped", reason="not a regular file")
    if file_types.is_system_file(name):
        return Found(path, met_at, outcome="skipped", reason=SYSTEM_FILE)
    if not named and _TEMPORARY.search(name):
        return Found(path, met_at, outcome="skipped", reason="a temporary file")
    return Found(path, met_at, signature, size)


def _members(archive: str, met_at: str) -> Iterator[Found]:
    for path, member in archives.walk(archive):
        name = met_at + path[len(archive) :]
        if isinstance(member, InputError):
            yield Found(path, name, outcome="failed", reason=str(member))
        else:
            yield _judged(path, name, member.signature, member.size)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """What a folder shows, last name first. An index's cache shows nothing."""
    with os.scandir(folder) as entries:
        listed = sorted(
            (entry for entry in entries if not file_types.is_hidden(entry.name)), key=lambda entry: entry.name
        )
    return [] if folder.endswith(".cache") and any(entry.name == SIDECAR_MARK for entry in listed) else listed[::-1]
