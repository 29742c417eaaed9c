"""Readers in processes of their own, so that one which crashes, hangs or runs out of memory loses only its file."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lexspace import limits
from lexspace.errors import InputError

# The package is loaded from where this process has it, whatever its folder is called.
_PROGRAM = """
import importlib.util, pickle, sys
sys.path[:], package, memory = pickle.load(sys.stdin.buffer)
spec = importlib.util.spec_from_file_location("lexspace", package)
sys.modules["lexspace"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["lexspace"])
from lexspace.text.extraction import serve
serve(memory)
"""
_Child = subprocess.Popen[bytes]


def _send(child: _Child, message: object) -> None:
    assert child.stdin
    pickle.dump(message, child.stdin, pickle.HIGHEST_PROTOCOL)
    child.stdin.flush()


def _end(child: _Child) -> None:
    child.kill()
    with suppress(OSError), child:
        pass


class Isolation:
    """Has a process for each call that is under way, and keeps them for the next. Each may take `memory` bytes."""

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._is_closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A Dask worker has processes of its own."""
        return _of_this_process, (self._memory,)

    def _started(self) -> _Child:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C is for this process to handle.
            start_new_session=True,
        )
        _send(child, (sys.path, str(Path(__file__).parents[1] / "__init__.py"), self._memory))
        return child

    def _taken(self) -> _Child:
        with self._lock:
            if self._is_closed:
                raise InputError("was not read, as the command had ended")
            while self._idle and self._idle[-1].poll() is not None:
                _end(self._idle.pop())
            child = self._idle.pop() if self._idle else self._started()
            self._busy.add(child)
        return child

    def call(self, size: int, *request: object) -> Any:
        """What `extraction` makes of a request about a file of this size; or an `InputError`, which is returned."""
        child, seconds = self._taken(), limits.READER_SECONDS + limits.READER_SECONDS_A_MB * size // 10**6
        timer = threading.Timer(seconds, child.kill)
        timer.start()
        try:
            _send(child, (seconds, *request))
            assert child.stdout
            answer = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            _end(child)
            if timer.finished.wait(0.05):
                return InputError(f"was not read within the limit of {seconds} seconds")
            return InputError(f"crashed its reader; it is damaged, or needs more than {self._memory // 10**6:,} MB")
        finally:
            timer.cancel()
            with self._lock:
                self._busy.discard(child)
        self._idle.append(child)
        return answer

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for child in self._busy:
                child.kill()
            while self._idle:
                _end(self._idle.pop())


@cache
def _of_this_process(memory: int) -> Isolation:
    return Isolation(memory)


def extract(isolation: Isolation, layout: str, data: bytes, *settings: object) -> Any:
    return isolation.call(len(data), layout, data, *settings)
