"""Keeps the read cache true to the index file."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lexspace.errors import IndexBusyError, explaining_os_errors
from lexspace.store import counts, files, locks, settings, spaces
from lexspace.store.cache import MANIFEST, Draft, Published, write_manifest
from lexspace.store.database import READER_PATIENCE, Database
from lexspace.store.session import Session

_LISTED_FILES = 200
_RETRY_SECONDS = 0.005


def describe(session: Session) -> dict[str, Any]:
    """What `status` shows, kept in the cache so that it never waits for a writer."""
    amiss: dict[str, list[tuple[str, str]]] = {}
    for problem in files.load_problems(session):
        amiss.setdefault(problem.outcome, []).append((problem.path, problem.reason))
    amiss["held twice"] = [(path, f"same content as {original}") for path, original in files.copies(session)]
    return {
        "corpora": files.corpus_totals(session),
        "totals": {outcome: len(found) for outcome, found in amiss.items()},
        "problems": [(path, outcome, why) for outcome, found in amiss.items() for path, why in found[:_LISTED_FILES]],
    }


def rebuild(database: Database, session: Session, folder: Path) -> None:
    """Write the whole cache from the file."""
    from lexspace.store import vectors

    draft = Draft(folder, None)
    stored = settings.load(session)
    draft.set_lexicon(counts.load_vocabulary(session, stored.next_word).lexicon())
    for space in spaces.load_spaces(session):
        arrays = spaces.load_arrays(session, space)
        if space.shape == "listed":
            arrays = vectors.load_imported_words(session, space).arrays()
        draft.reset(space, arrays)
        for rows in vectors.load(session, space):
            draft.put(space.name, rows)
    draft.publish(stored, describe(session), database.signature())


def _opened(folder: Path) -> Published | None:
    try:
        return Published(folder)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def validated(database: Database, folder: Path, patience: float) -> Published:
    """The cache in `folder`, rebuilt unless it bears the file's stamp. Needs the writer's lock."""
    published = _opened(folder)
    if published and published.manifest["signature"] == database.signature():
        return published
    with explaining_os_errors(f"write the cache in {folder}"), database.read(patience) as session:
        if published and published.settings.stamp == settings.load(session).stamp:
            write_manifest(folder, {**published.manifest, "signature": database.signature()})
        else:
            rebuild(database, session, folder)
    return Published(folder)


class Follower:
    """Gives queries the latest published state, at the cost of a few `stat` calls."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._published: Published | None = None
        self._seen: tuple[int, ...] = ()
        self._private: tempfile.TemporaryDirectory[str] | None = None

    def current(self) -> Published:
        with self._lock:
            while not (published := self._attempt()):
                time.sleep(_RETRY_SECONDS)
            return published

    def close(self) -> None:
        self._published, self._seen = None, ()
        if self._private:
            self._private.cleanup()
            self._private = None

    def _latest(self) -> Published | None:
        with suppress(OSError):
            status = os.stat(self._database.sidecar / MANIFEST)
            seen = (status.st_ino, status.st_mtime_ns, status.st_size)
            if seen != self._seen or not self._published:
                self._published, self._seen = _opened(self._database.sidecar), seen
        return self._published

    def _attempt(self) -> Published | None:
        database = self._database
        database.require()
        published = self._latest()
        if published and published.manifest["signature"] == database.signature():
            return published
        # A live writer vouches for the cache: it checked it before it began.
        if locks.is_held(database.lock("updating")):
            return self._latest()
        database.prepare_sidecar()
        try:
            return self._repaired(0 if published else READER_PATIENCE)
        except IndexBusyError:
            if published is None:
                raise
            return published

    def _repaired(self, patience: float) -> Published | None:
        database = self._database
        if os.access(database.sidecar, os.W_OK):
            with locks.held_if_free(database.lock("writer")) as free:
                if free:
                    self._published = validated(database, database.sidecar, patience)
                return self._published if free else None
        if self._published:
            with database.read(patience) as session:
                if self._published.settings.stamp == settings.load(session).stamp:
                    self._published.manifest["signature"] = database.signature()
                    return self._published
        self._private = self._private or tempfile.TemporaryDirectory(prefix="lexspace-")
        self._published = validated(database, Path(self._private.name), patience)
        return self._published
