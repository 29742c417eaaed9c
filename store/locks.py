"""Advisory locks between lexspace processes. The kernel releases them when a holder dies."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lexspace.store import permissions

_RETRY_SECONDS = 0.02


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    """For writing if that is allowed, because NFS gives an exclusive lock in no other way."""
    try:
        descriptor = permissions.opener(path, os.O_RDWR | os.O_CREAT)
    except OSError:
        if not path.exists():
            raise
        descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def held_if_free(path: Path) -> Iterator[bool]:
    """Hold the lock if nobody does, and say whether it is held."""
    with _opened(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have deleted the file, which then guards nothing.
            free = os.fstat(descriptor).st_nlink > 0
        except BlockingIOError:
            free = False
        yield free


@contextmanager
def held(path: Path, *, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the lock, waiting for it if need be. `while_waiting` is called between attempts, and may raise."""
    while True:
        with held_if_free(path) as free:
            if free:
                yield
                return
        time.sleep(_RETRY_SECONDS)
        while_waiting()


@contextmanager
def _held_if_possible(path: Path, mode: int) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):
            fcntl.flock(stack.enter_context(_opened(path)), mode)
        yield


@contextmanager
def held_fairly(path: Path, *, shared: bool) -> Iterator[None]:
    """A reader-writer lock behind a turnstile, so that a stream of readers cannot starve a writer.

    None can be made in a read-only folder or on a full disk; DuckDB's own lock then still guards the file.
    """
    with ExitStack() as stack:
        with _held_if_possible(path.with_suffix(".turn"), fcntl.LOCK_EX):
            stack.enter_context(_held_if_possible(path, fcntl.LOCK_SH if shared else fcntl.LOCK_EX))
        yield


def is_held(path: Path) -> bool:
    """Whether a live process holds the lock exclusively."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False
