"""Dask workers, which must run the very code that the writer runs."""

import hashlib
import secrets
import time
import unicodedata
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from lexspace import __version__
from lexspace.errors import LexspaceError

_PATIENCE_SECONDS = 10
_LOOK_SECONDS = 0.5


@cache
def edition() -> str:
    """All that decides which words a file has and how they are counted. A version number alone would not."""
    folder = Path(__file__).parent
    sources = [*sorted(folder.glob("*.py")), *sorted((folder.parent / "text").rglob("*.py"))]
    code = hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).hexdigest()[:8]
    libraries = ", ".join(f"{name} {metadata.version(name)}" for name in ("regex", "icu4py"))
    return f"lexspace {__version__} (code {code}, Unicode {unicodedata.unidata_version}, {libraries})"


def _checked(wanted: str, function: Callable[..., Any], *arguments: object) -> Any:
    """Runs on a worker, which may have joined since all were last asked."""
    if edition() != wanted:
        raise LexspaceError(f"a worker has {edition()}, and this machine {wanted}; install the same on each")
    return function(*arguments)


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise LexspaceError("--scheduler needs Dask: pip install 'lexspace[cluster]'") from None
        self._address = address
        try:
            self._client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LexspaceError(f"No Dask workers answer at {address}: {error}") from error
        try:
            self._require_workers()
        except BaseException:
            self.close()
            raise

    def _require_workers(self) -> None:
        # Defined here, so that it travels whole and also runs where lexspace is missing or older.
        def their_edition() -> str:
            try:
                from lexspace.numeric.cluster import edition
            except ImportError:
                return "another version of lexspace, or none"
            return edition()

        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            editions = self._client.run(their_edition)
        except OSError as error:
            raise LexspaceError(f"No Dask workers answer at {self._address}: {error}") from error
        for worker, theirs in editions.items():
            if theirs != edition():
                raise LexspaceError(
                    f"The Dask worker {worker} has {theirs}, and this machine {edition()}. "
                    "They could store different words. Install the same version on each."
                )

    def close(self) -> None:
        self._client.close()

    def threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=_PATIENCE_SECONDS).values())
        except (OSError, RuntimeError, AttributeError):
            # Dask fails in each of these ways once its scheduler has gone.
            return 0

    def submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        key = f"{function.__name__.strip('_')}-{secrets.token_hex(16)}"
        try:
            with warnings.catch_warnings():
                # Dask advises scattering large arguments, but it could not send those again if a worker died.
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._client.submit(_checked, edition(), function, *arguments, key=key)
        except Exception as error:
            raise self._gave_up(error) from error

    def result(self, future: Any, while_waiting: Callable[[], None]) -> Any:
        """Waits for as long as any worker lives. `while_waiting` is called now and then, and may raise."""
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(_LOOK_SECONDS)
            except TimeoutError:
                pass
            # A worker's failure arrives as whatever it raised.
            except (Exception, CancelledError) as error:
                raise self._gave_up(error) from error
            while_waiting()
            if self.threads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _PATIENCE_SECONDS:
                raise self._gave_up(f"it has had no worker for {_PATIENCE_SECONDS} seconds")

    def _gave_up(self, reason: object) -> LexspaceError:
        return LexspaceError(
            f"Gave up on the cluster at {self._address}: {reason}. Nothing is lost. Run the command again, with "
            "workers that have this version of lexspace, or without --scheduler."
        )
