"""Settings for the whole process, which the command line may choose and a library may not."""

import ctypes
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from lexspace.errors import StorageError

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_KEPT_BYTES = 1 << 30
_STOPPING = (signal.SIGINT, signal.SIGTERM)

_received: list[int] = []


class _WithoutPandas:
    """Arrow loads pandas if it can, which takes a tenth of a second, and no command has a use for it."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command does without pandas.", name=name)


def tune() -> None:
    # Python gives None for a stream that the caller has closed.
    sys.stdout = sys.stdout or io.StringIO()
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.meta_path.insert(0, _WithoutPandas())
    # Reuse memory instead of returning it: on virtual machines, fresh pages take a fifth of a build's time.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_MMAP_MAX, 0)
        mallopt(_ARENA_MAX, 1)
    # Workers come back from compiled code often, and each time would wait this long for the interpreter.
    sys.setswitchinterval(0.0005)
    # Nearly all objects come from imports and live for good, so collecting often finds nothing.
    gc.set_threshold(200_000)


def interruption() -> int:
    """The signal that has asked the command to stop, or 0."""
    return _received[0] if _received else 0


def _on_signal(number: int, _: object) -> None:
    if _received:
        # Asked twice, so nothing is tidied up. That is as safe as a kill is.
        os._exit(128 + number)
    _received.append(number)
    raise KeyboardInterrupt


def _on_unraisable(failure: Any) -> None:
    """An interrupt that lands in a finaliser or in a library's callback goes nowhere, so it is sent again."""
    if not _received:
        sys.__unraisablehook__(failure)
    elif isinstance(failure.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, os.kill, (os.getpid(), _received.pop())).start()


def interruptibly(run: Callable[[], int]) -> int:
    """The status that `run` gives, or a signal's. Libraries turn an interrupt into all kinds of errors."""
    try:
        sys.unraisablehook = _on_unraisable
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _on_signal)
        try:
            return run()
        finally:
            for number in _STOPPING:
                signal.signal(number, signal.SIG_DFL)
    except BaseException:
        if not _received:
            raise
    with suppress(OSError):
        sys.stderr.write("Interrupted. Nothing is lost; run the command again to finish.\n")
    return 128 + interruption()


@contextmanager
def writing_output() -> Iterator[None]:
    """A reader that has gone is no failure to report, but a full device is."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot write the output: {error.strerror}.") from error


def leave(status: int) -> NoReturn:
    """Exit without first searching the heap for garbage."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()
    sys.exit(status)
