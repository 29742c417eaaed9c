"""Files that are written out of sight, and take their place only once they are whole and on disk."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lexspace.store import locks

_PREFIX = ".lexspace-draft-"
_LOCK = ".lock"


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def put_in_place(draft: Path, target: Path) -> None:
    sync(draft)
    draft.replace(target)
    # A folder that takes files but cannot be listed cannot be opened either.
    with suppress(PermissionError):
        sync(target.parent)


def sweep(folder: Path) -> None:
    """Delete the drafts whose writers were killed: those in a folder, and those that it has a note of."""
    for entry in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            place = Path(os.path.realpath(entry))
            # One with nothing but its lock may be just beginning.
            if place.name == entry.name and len(os.listdir(place)) > 1 and not locks.is_held(place / _LOCK):
                shutil.rmtree(place)
        if not entry.exists():
            with suppress(OSError):
                entry.unlink()


@contextmanager
def folder_in(parent: Path, noted_in: Path | None = None) -> Iterator[Path]:
    """A hidden folder that only its owner can enter. If its maker is killed, a sweep of either place deletes it."""
    sweep(parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        note = (noted_in or folder) / folder.name
        try:
            with locks.held(folder / _LOCK):
                if noted_in:
                    with suppress(OSError):
                        note.symlink_to(folder)
                yield folder
        finally:
            with suppress(OSError):
                note.unlink()
