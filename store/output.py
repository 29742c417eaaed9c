"""Files written for the user: whole or not at all, and never over another unasked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lexspace.errors import InputError, explaining_os_errors
from lexspace.store import drafts, permissions
from lexspace.store.database import Database
from lexspace.text.source import FilePath


def require_free(path: FilePath, *, overwrite: bool, index: Path | None) -> Path:
    target = Path(os.path.realpath(path))
    if index and (target == index or target.parent == Database(index).sidecar):
        raise InputError(f"{path} is the index itself. Name another file.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file. Name a file to write.")
    if target.exists() and not overwrite:
        raise InputError(f"{path} exists already. Give --overwrite to replace it.")
    return target


@contextmanager
def replacing(path: FilePath, *, overwrite: bool, index: Path | None = None, private: bool = False) -> Iterator[Path]:
    """A hidden name to write to, which takes the path's place if the block ends well.

    It keeps the owner and mode of a file that it replaces, unless it is to be `private`.
    """
    with explaining_os_errors(f"write {path}"):
        target = require_free(path, overwrite=overwrite, index=index)
        with drafts.folder_in(target.parent, index and Database(index).sidecar) as folder:
            draft = folder / f"draft{target.suffix}"
            yield draft
            if require_free(path, overwrite=overwrite, index=index).exists() and not private:
                permissions.keep(target, draft)
            drafts.put_in_place(draft, target)


@contextmanager
def writing(path: FilePath, *, overwrite: bool, index: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, compressed if its name says so."""
    from xopen import xopen

    with replacing(path, overwrite=overwrite, index=index) as draft, xopen(draft, "wb", threads=0) as file:
        yield file
