"""Files written for the user: whole or not at all, and never over another unasked."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lexspace.errors import InputError, explaining_os_errors
from lexspace.ingest.readers.source import FilePath


def require_free(path: FilePath, *, overwrite: bool, index: Path | None) -> Path:
    target = Path(os.path.realpath(path))
    if index and (target == index or target.parent == index.with_name(index.name + ".cache")):
        raise InputError(f"{path} is the index itself. Name another file.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file. Name a file to write.")
    if target.exists() and not overwrite:
        raise InputError(f"{path} exists already. Give --overwrite to replace it.")
    return target


@contextmanager
def replacing(path: FilePath, *, overwrite: bool, index: Path | None = None) -> Iterator[Path]:
    """A hidden name to write to, which takes the path's place if the block ends well."""
    target = require_free(path, overwrite=overwrite, index=index)
    draft = target.with_name(f".{secrets.token_hex(4)}{target.suffix}")
    with explaining_os_errors(f"write {path}"):
        target.parent.stat()
        try:
            yield draft
            if require_free(path, overwrite=overwrite, index=index).exists():
                draft.chmod(target.stat().st_mode & 0o777)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing(path: FilePath, *, overwrite: bool, index: Path | None = None) -> Iterator[BinaryIO]:
    """A file to write, compressed if its name says so."""
    from xopen import xopen

    with replacing(path, overwrite=overwrite, index=index) as draft, xopen(draft, "wb", threads=0) as file:
        yield file
