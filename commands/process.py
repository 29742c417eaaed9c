"""Settings for the whole process, which the command line may choose and a library may not."""

import ctypes
import gc
import io
import os
import sys
from typing import NoReturn

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8
_KEPT_BYTES = 1 << 30


def tune() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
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


def leave(status: int) -> NoReturn:
    """Exit without first searching the heap for garbage."""
    gc.freeze()
    sys.exit(status)
