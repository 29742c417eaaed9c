"""Threads, an optional Dask cluster, and the memory that a job may use."""

from __future__ import annotations

import os
import pickle
import re
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from lexspace import limits
from lexspace.errors import UsageError, require_range

if TYPE_CHECKING:
    from lexspace.numeric.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

# Called with a stage's name, the work done and the work in all.
Progress = Callable[[str, int, int], None]

_DEFAULT_MEMORY = 3_000_000_000
# What one thread's blocks take up, at most.
_THREAD_BYTES = 180_000_000


def parse_size(size: str | int) -> int:
    if isinstance(size, int):
        return size
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([KMGT])(i?))?B?", size.strip(), re.IGNORECASE)
    if not match:
        raise UsageError(f"--memory takes a size such as 1GB or 800MB, not {size!r}.")
    power = " KMGT".index((match[2] or " ").upper())
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


@cache
def _blas() -> Any:
    """Finding the libraries takes longer than a small update does. numpy's, which is all that we call, is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Kept(Generic[T]):
    """A value that waits in memory or on disk."""

    def __init__(self, workers: Workers, value: T, size: int) -> None:
        self._workers = workers
        self._size = size if workers.reserve(size) else 0
        self._value = value if self._size or not size else None
        self._path: Path | None = None
        if self._value is None:
            descriptor, name = tempfile.mkstemp(dir=workers.scratch())
            self._path = Path(name)
            with open(descriptor, "wb") as file:
                pickle.dump(value, file, protocol=5)

    def get(self) -> T:
        if self._path is None:
            assert self._value is not None
            return self._value
        with self._path.open("rb") as file:
            value: T = pickle.load(file)
        return value

    def __del__(self) -> None:
        self._workers.reserve(-self._size)
        if self._path:
            self._path.unlink(missing_ok=True)


class Workers:
    """Runs the pieces of a job. Results come back in order, so the number of threads changes nothing."""

    def __init__(
        self,
        threads: int | None = None,
        memory: str | int | None = None,
        scheduler: str | None = None,
        *,
        folder: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.memory = _DEFAULT_MEMORY if memory is None else parse_size(memory)
        if self.memory < limits.LEAST_MEMORY:
            raise UsageError(f"--memory must be at least {limits.LEAST_MEMORY // 10**6}MB.")
        require_range("--threads", 1 if threads is None else threads, 1, limits.THREADS)
        self.threads = max(1, min(threads or _cores(), self.memory // 2 // _THREAD_BYTES))
        self.report: Progress = progress or (lambda stage, done, total: None)
        self._scheduler = scheduler
        self._folder = folder
        self._scratch: Path | None = None
        self._cluster: Cluster | None = None
        # Called while a cluster is waited for; it may raise to end the wait.
        self.while_waiting: Callable[[], None] = lambda: None
        self._kept_bytes = 0
        self._lock = threading.RLock()
        self._stack = ExitStack()
        self._job = ExitStack()
        self._blas_limited = False
        self._pool = ThreadPoolExecutor(self.threads, "lexspace")

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.release()
        self._stack.close()

    def release(self) -> None:
        """Give up what was taken for one job: the scratch folder, and the limit on BLAS."""
        self._job.close()
        self._scratch, self._blas_limited = None, False

    def limit_blas(self) -> None:
        """Keep BLAS to one thread a call: ours fill the cores, and its own would change the rounding."""
        if not self._blas_limited:
            self._job.enter_context(_blas().limit(limits=1, user_api="blas"))
            self._blas_limited = True

    @property
    def segment_tokens(self) -> int:
        """How many tokens are numbered, or sorted into postings, at a time."""
        return min(self.memory // 150, 40_000_000)

    @property
    def commit_tokens(self) -> int:
        """How many tokens are read before they are committed. A cluster is sent each commit's in one piece."""
        return min(self.memory // 15, 50_000_000 if self._scheduler else 500_000_000)

    @property
    def reader_memory(self) -> int:
        """What the process that extracts one file may take."""
        return max(self.memory // 2, 400_000_000)

    @property
    def database_memory(self) -> int:
        """DuckDB fills whatever it is given with blocks that it will not need again."""
        return max(self.memory // 10, 250_000_000)

    def scratch(self) -> Path:
        with self._lock:
            if self._scratch is None:
                folder = tempfile.TemporaryDirectory(prefix="scratch-", dir=self._folder, ignore_cleanup_errors=True)
                self._scratch = Path(self._job.enter_context(folder))
            return self._scratch

    def reserve(self, size: int) -> bool:
        with self._lock:
            fits = size <= 0 or self._kept_bytes + size <= (self.memory - limits.LEAST_MEMORY) // 3
            self._kept_bytes += size if fits else 0
            return fits

    def keep(self, value: T, parts: Iterable[Any]) -> Kept[T]:
        """Set a value aside, on disk if memory is short. `parts` are the arrays that make up its size."""
        return Kept(self, value, sum(part.nbytes for part in parts))

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply a function on this machine's threads, a few items ahead of the consumer."""
        futures = _ahead((self._pool.submit(function, item) for item in items), self.threads + 1)
        return (future.result() for future in futures)

    def run(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        for future in [self._pool.submit(function, item) for item in items]:
            future.result()

    def counted(self, stage: str, results: Iterable[R], items: Sequence[object]) -> Iterator[R]:
        """Report progress as the results for these items pass."""
        self.report(stage, 0, len(items))
        for done, result in enumerate(results, 1):
            self.report(stage, done, len(items))
            yield result

    def share(self, value: object) -> Any:
        """An argument for `spread` that is sent only once."""
        cluster = self.connect()
        return cluster.submit(_same, value) if cluster else value

    def start(self, function: Callable[..., R], *arguments: object) -> Callable[[], R]:
        """Begin a call, on the cluster if there is one. Gives what waits for its result."""
        if (cluster := self.connect()) is None:
            return self._pool.submit(function, *arguments).result
        return partial(cluster.result, cluster.submit(function, *arguments), self.while_waiting)

    def lead(self) -> int:
        """How many calls to have begun, so that every thread is busy."""
        cluster = self.connect()
        return 2 * max(1, cluster.threads()) if cluster else self.threads + 1

    def spread(self, function: Callable[..., R], items: Iterable[object], *shared: object) -> Iterator[R]:
        """`function(item, *shared)` for each item, on the cluster if there is one."""
        return (result() for result in _ahead((self.start(function, item, *shared) for item in items), self.lead()))

    def connect(self) -> Cluster | None:
        """The cluster, if a scheduler was named."""
        if self._scheduler and self._cluster is None:
            from lexspace.numeric.cluster import Cluster

            self._cluster = Cluster(self._scheduler)
            self._stack.callback(self._cluster.close)
        return self._cluster


def _same(value: T) -> T:
    return value


def _ahead(items: Iterator[T], lead: int) -> Iterator[T]:
    """The same items, of which `lead` more have been drawn than given."""
    pending: deque[T] = deque()
    for item in items:
        pending.append(item)
        if len(pending) > lead:
            yield pending.popleft()
    while pending:
        yield pending.popleft()
