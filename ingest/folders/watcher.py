"""`watch`: events are hints about where to look; the sync code decides what has changed."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from lexspace.errors import InputError, NotFoundError, StorageError
from lexspace.ingest.folders import scan, sync
from lexspace.ingest.folders.request import Request
from lexspace.numeric import windows
from lexspace.numeric.workers import Workers
from lexspace.results import Summary
from lexspace.store.database import Database
from lexspace.store.prepared import Prepared
from lexspace.text import file_types

log = logging.getLogger("lexspace")

# Seconds to wait after a file is closed or moved; after a write or a deletion; and at most, if writes never stop.
_BRIEF, _PATIENT, _LONGEST = 0.1, 1.5, 10.0
_TICK = 0.04
_ROOT_CHECK = 1.0
_RESCAN = 30.0
# Rescans of a large folder are spaced out, to take no more than this share of a core.
_RESCAN_SHARE = 0.004
_RETRY = 5.0
# After a request to stop, the update in hand gets this long to finish.
_GRACE = 3.0

_DELAYS = {
    "created": _BRIEF,
    "closed": _BRIEF,
    "moved": _BRIEF,
    "attrib": _BRIEF,
    "modified": _PATIENT,
    "deleted": _PATIENT,
}


class _StoppedError(Exception):
    """Abandons a long update. What it had committed stays, and the next run finishes the job."""


class Hints(events.FileSystemEventHandler):
    """The paths that events have named, and when each is due for a look."""

    def __init__(self, root: str, database: Database) -> None:
        self._root = root
        self._own = (str(database.path), str(database.wal), str(database.sidecar))
        self._lock = threading.Lock()
        self._times: dict[str, tuple[float, float]] = {}
        self._next = float("inf")
        self.lost = False

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self.lost = True
        elif event.event_type in _DELAYS and not (event.is_directory and event.event_type == "modified"):
            # A name that a file has left may be about to get a new one, as when an editor saves.
            left = _PATIENT if event.event_type == "moved" else _DELAYS[event.event_type]
            self._note(os.fsdecode(event.src_path), left)
            self._note(os.fsdecode(event.dest_path), _BRIEF)

    def _note(self, path: str, delay: float) -> None:
        names = path[len(self._root) :].split(os.sep)
        if not scan.is_under(path, self._root) or any(scan.is_under(path, own) for own in self._own):
            return
        if any(file_types.is_hidden(name) or name.endswith(".duckdb.cache") for name in names):
            return
        now = time.monotonic()
        with self._lock:
            first = self._times.get(path, (now, now))[0]
            self._times[path] = first, min(now + delay, first + _LONGEST)
            self._next = min(self._next, self._times[path][1])

    def take(self, *, anyway: bool) -> tuple[set[str], set[str]]:
        """The paths that are due, which are then forgotten, and those still settling."""
        now = time.monotonic()
        with self._lock:
            if now < self._next and not anyway:
                return set(), set()
            due = {path for path, (_, when) in self._times.items() if when <= now}
            self._times = {path: times for path, times in self._times.items() if path not in due}
            self._next = min((when for _, when in self._times.values()), default=float("inf"))
            return due, set(self._times)


class Watcher:
    def __init__(self, database: Database, workers: Workers, request: Request, *, poll: bool) -> None:
        self._database = database
        self._workers = workers
        self._prepared = Prepared(database.sidecar)
        self._request = replace(request, watching=True)
        ((self._root, self._named_root),) = request.roots.items()
        self._poll = poll
        self._hints = Hints(self._root, database)
        self._observer: BaseObserver | None = None
        self._identity: tuple[int, int] | None = None
        self._next_check = self._next_scan = 0.0
        self._complaint = ""

    def run(self, stop: threading.Event, on_change: Callable[[Summary], None] | None) -> None:
        if not os.path.isdir(self._root):
            raise NotFoundError(f"There is no folder {self._root} to watch.")
        self._yield_to(stop)
        try:
            self._warm_up()
            self._follow_root()
            summary: Summary | None = self._sync(None, set())
            log.info("Watching %s", self._root)
            while True:
                if summary:
                    if on_change:
                        on_change(summary)
                    self._workers.report(f"Watching {self._root}", 0, 0)
                if stop.wait(_TICK):
                    return
                summary = self._step()
        except (_StoppedError, StorageError):
            if not stop.is_set():
                raise
        finally:
            self._disarm()

    def _yield_to(self, stop: threading.Event) -> None:
        report, deadline = self._workers.report, float("inf")

        def heed() -> None:
            nonlocal deadline
            deadline = min(deadline, time.monotonic() + _GRACE) if stop.is_set() else deadline
            if time.monotonic() > deadline:
                raise _StoppedError

        def checked(stage: str, done: int, total: int) -> None:
            heed()
            report(stage, done, total)

        self._workers.report, self._workers.while_waiting, self._database.give_up = checked, heed, stop.is_set

    def _warm_up(self) -> None:
        """Load the compiled loops now, so that the first file to arrive does not wait for them."""
        ones = np.ones(1, np.int64)
        windows.pairs((ones, np.arange(2), ones), (np.array([0, 1, 0], np.int32), np.arange(2, dtype=np.int32)), ones)
        import_module("lexspace.ingest.folders.files")

    def _step(self) -> Summary | None:
        if time.monotonic() >= self._next_check:
            self._follow_root()
        if self._identity is None:
            return None
        whole = self._hints.lost or time.monotonic() >= self._next_scan
        self._hints.lost &= not whole
        due, busy = self._hints.take(anyway=whole)
        whole = whole or self._request.named.get("metadata") in due
        if not whole and not due:
            return None
        try:
            summary = self._sync(None if whole else due, busy)
        except (StorageError, InputError) as error:
            if not self._database.give_up():
                self._complain(f"{error} Trying again every {_RETRY:.0f} seconds.")
            self._next_scan = time.monotonic() + _RETRY
            return None
        self._complaint = ""
        changed = (
            summary.added
            or summary.replaced
            or summary.moved
            or summary.removed
            or summary.problems
            or summary.refitted
        )
        return summary if changed else None

    def _sync(self, only: set[str] | None, busy: set[str]) -> Summary:
        started = time.process_time()
        summary = sync.ingest(
            self._database, self._workers, self._prepared, replace(self._request, only=only, busy=busy)
        )
        if only is None:
            idle = not (summary.added or summary.replaced or summary.removed)
            self._next_scan = time.monotonic() + max(_RESCAN, idle * (time.process_time() - started) / _RESCAN_SHARE)
        return summary

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            log.warning("%s", message)
        self._complaint = message

    def _follow_root(self) -> None:
        """Watch afresh whenever the folder is another one, as after a remount; no event tells of that."""
        self._next_check = time.monotonic() + _ROOT_CHECK
        if (root := os.path.realpath(self._named_root)) != self._root and os.path.isdir(root):
            self._root, self._hints = root, Hints(root, self._database)
            self._request = replace(self._request, roots={root: self._named_root})
            self._identity = None
        try:
            status = os.stat(self._root + os.sep)
            identity = status.st_dev, status.st_ino
        except OSError:
            identity = None
            self._complain(f"{self._root} is missing. Nothing is removed; waiting for it to return.")
        alive = self._observer is not None and all(emitter.is_alive() for emitter in self._observer.emitters)
        if identity != self._identity or (identity and not alive):
            self._disarm()
            self._identity, self._next_scan = identity, 0
            if identity:
                self._arm()

    def _arm(self) -> None:
        observer: BaseObserver = PollingObserver() if self._poll else Observer()
        try:
            observer.schedule(self._hints, self._root, recursive=True)
            observer.start()
            self._observer = observer
        except OSError as error:
            self._identity = None
            if os.path.isdir(self._root):
                raise StorageError(f"Cannot watch {self._root}: {error}. Try --poll.") from error

    def _disarm(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None
