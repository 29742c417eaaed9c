"""DuckDB itself: starting it, attaching a file, and what its failures mean."""

from __future__ import annotations

import errno
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from lexspace.errors import IndexBusyError, StorageError
from lexspace.migrations.runner import WRITING
from lexspace.store import permissions
from lexspace.store.session import Session, quoted

if TYPE_CHECKING:
    import duckdb

log = logging.getLogger("lexspace")

_DAMAGE = re.compile("Corrupt database file|Could not read enough bytes|Failed to deserialize")
_UNMATCHED_LOG = re.compile("WAL (checkpoint iteration )?does not match")


def log_of(path: Path) -> Path:
    """Where DuckDB keeps a file's write-ahead log. It takes a `?` for the start of an address's options."""
    before, mark, after = str(path).partition("?")
    return Path(f"{before}.wal{mark}{after}")


@contextmanager
def room_for_log(path: Path) -> Iterator[None]:
    """With a `?` in a folder's name, the log belongs in a folder that exists only while the file is written."""
    missing = list(takewhile(lambda folder: not folder.exists(), log_of(path).parents))
    for folder in reversed(missing):
        folder.mkdir(permissions.PRIVATE_FOLDER, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            for folder in missing:
                folder.rmdir()


def not_an_index(path: Path) -> StorageError:
    return StorageError(f"{path} is not a lexspace index, and was not changed. Name another with --index.")


def connect(memory: int | None, threads: int | None, spill: Path | None) -> duckdb.DuckDBPyConnection:
    """An engine with no file attached."""
    import duckdb

    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        # These save next to nothing here, and trying them slows every write.
        "disabled_compression_methods": "alp,alprd,roaring",
        "python_enable_replacements": False,
        "temp_directory": str(spill or ""),
    }
    if memory:
        config["memory_limit"] = f"{memory}B"
    if threads:
        config["threads"] = threads
    return duckdb.connect(config=config)


def _set_log_aside(path: Path) -> None:
    """A log that was left by a killed writer is of no use once a backup has been copied over its file."""
    stale = log_of(path)
    aside = stale.with_name(stale.name + ".unmatched")
    try:
        with suppress(FileNotFoundError):
            stale.replace(aside)
            log.warning("%s was left by an earlier file of that name. It is now %s, and may be deleted.", stale, aside)
    except OSError as error:
        raise StorageError(f"{stale} was left by an earlier file of that name. Delete it.") from error


def attach(session: Session, path: Path, *, writing: bool) -> str | None:
    """Open the file as `lexspace`, or name the process that holds it."""
    import duckdb

    mode = WRITING if writing else "TYPE duckdb, READ_ONLY"
    try:
        session.run(f"ATTACH {quoted(str(path))} AS lexspace ({mode})")
    except duckdb.ResourceInUseException:
        raise IndexBusyError(
            f"This process has {path} open through another DuckDB connection. Close that first."
        ) from None
    except duckdb.IOException as error:
        if "Could not set lock" in str(error):
            holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
            return holder[1] if holder else "another program"
        if "not a valid DuckDB" in str(error):
            raise not_an_index(path) from None
        if _UNMATCHED_LOG.search(str(error)) and log_of(path).exists():
            _set_log_aside(path)
            return attach(session, path, writing=writing)
        raise
    session.run("USE lexspace; SET enable_progress_bar = false")
    return None


def is_full_disk(error: Exception) -> bool:
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def is_damage(error: Exception) -> bool:
    return bool(_DAMAGE.search(str(error)))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    import duckdb

    expected = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, duckdb.SerializationException)
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise StorageError(f"Out of memory; raise --memory. {str(error).splitlines()[0]}") from error
    # A failure in a result that is streamed through Arrow comes as an OSError.
    except (duckdb.Error, OSError) as error:
        if is_damage(error):
            raise StorageError(
                f"{path} is damaged. Copy a snapshot over it, or delete it and ingest again. {error}"
            ) from error
        if isinstance(error, expected):
            raise StorageError(f"Cannot use {path}; it is as its last complete update left it. {error}") from error
        raise
