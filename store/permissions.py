"""Who may read and write. Everything beside an index follows the index file."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


def _give(target: Path | int, like: os.stat_result) -> None:
    """As much of the owner and the group as this user may set."""
    for owner in (like.st_uid, -1):
        with suppress(OSError):
            os.chown(target, owner, like.st_gid)
            return


def follow(target: Path | int, like: os.stat_result) -> bool:
    """Open a file or folder to those who can use `like`, and to nobody else. Says whether anything changed."""
    before = now = os.stat(target)
    if (now.st_uid, now.st_gid) != (like.st_uid, like.st_gid):
        _give(target, like)
        now = os.stat(target)
    mode = like.st_mode & (0o666 if now.st_gid == like.st_gid else 0o606) | PRIVATE_FILE
    if stat.S_ISDIR(now.st_mode):
        mode |= mode >> 2 & 0o111
        # A folder that its owner has made read-only stays so.
        mode &= 0o777 if now.st_mode & 0o200 else 0o555
    if now.st_mode & 0o777 != mode:
        with suppress(OSError):
            os.chmod(target, mode)
        now = os.stat(target)
    return (before.st_mode, before.st_uid, before.st_gid) != (now.st_mode, now.st_uid, now.st_gid)


def follow_throughout(folder: Path, like: os.stat_result) -> None:
    if follow(folder, like):
        for path in folder.iterdir():
            with suppress(OSError):
                if stat.S_ISREG(path.lstat().st_mode):
                    follow(path, like)


def opener(path: str | Path, flags: int) -> int:
    """For `open`: a file that is as open as its folder, whoever makes it and whatever their umask."""
    descriptor = os.open(path, flags | os.O_NOFOLLOW, PRIVATE_FILE)
    follow(descriptor, os.stat(os.path.dirname(path)))
    return descriptor


def can_replace(path: Path) -> bool:
    """Whether this user can make a file with the same owner and group."""
    status = path.stat()
    return not os.geteuid() or (os.geteuid() == status.st_uid and status.st_gid in (os.getegid(), *os.getgroups()))


def keep(old: Path, new: Path) -> None:
    """Give a file the owner, mode and access lists of the one that it is about to replace."""
    _give(new, old.stat())
    shutil.copystat(old, new)
    os.utime(new)


def is_public(path: Path) -> bool:
    """Whether any user of this machine can read the file."""
    try:
        return bool(path.stat().st_mode & 0o004) and all(folder.stat().st_mode & 0o001 for folder in path.parents)
    except OSError:
        return False
