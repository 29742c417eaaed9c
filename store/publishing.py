"""Keeps the read cache true to the index file."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lexspace.errors import IndexBusyError
from lexspace.numeric.arrays import Array
from lexspace.store import counts, files, locks, settings, spaces
from lexspace.store.cache import MANIFEST, Draft, Published, write_manifest
from lexspace.store.database import READER_PATIENCE, Database
from lexspace.store.rows import Held, Rows
from lexspace.store.session import Session

log = logging.getLogger("lexspace")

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
        "problems": [
            (path, outcome, why)
            for outcome, found in amiss.items()
            if outcome != "removed"
            for path, why in found[:_LISTED_FILES]
        ],
    }


def _stored_spaces(session: Session) -> Iterator[tuple[spaces.Space, dict[str, Array], Iterator[Rows]]]:
    from lexspace.store import vectors

    for space in spaces.load_spaces(session):
        arrays = spaces.load_arrays(session, space)
        if space.shape == "listed":
            arrays = vectors.load_imported_words(session, space).arrays()
        yield space, arrays, vectors.load(session, space)


def _rebuild(database: Database, session: Session) -> None:
    """Write the whole cache from the file."""
    draft, stored = Draft(database.sidecar, None), settings.load(session)
    try:
        draft.set_lexicon(counts.load_vocabulary(session, stored.next_word).lexicon())
        for space, arrays, parts in _stored_spaces(session):
            draft.reset(space, arrays)
            for rows in parts:
                draft.put(space.name, rows)
        draft.publish(stored, describe(session), database.signature())
    except OSError:
        draft.abandon()
        raise


def _in_memory(database: Database, session: Session) -> Published:
    stored = settings.load(session)
    lexicon = counts.load_vocabulary(session, stored.next_word).lexicon()
    held = {space.name: Held(space, arrays, Rows.join(list(parts))) for space, arrays, parts in _stored_spaces(session)}
    return Published(database.signature(), stored, describe(session), lexicon, held)


def validated(database: Database, patience: float, *, every_byte: bool) -> Published:
    """The cache, rebuilt unless it bears the file's stamp. Needs the writer's lock.

    With `every_byte`, as a writer must ask, it is also rebuilt if any checksum fails.
    """
    published = Published.open(database.sidecar)
    if published and every_byte and not published.is_intact():
        log.warning("The cache in %s was damaged, and is rebuilt from the index.", database.sidecar)
        published = None
    if published and published.signature == database.signature():
        return published
    with database.read(patience) as session:
        if published and published.settings.stamp == settings.load(session).stamp:
            write_manifest(database.sidecar, {**published.manifest, "signature": database.signature()})
        else:
            _rebuild(database, session)
    if (published := Published.open(database.sidecar)) is None:
        raise OSError(f"its cache in {database.sidecar} cannot be read back")
    return published


class Follower:
    """Gives queries the latest published state, at the cost of a few `stat` calls."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._published: Published | None = None
        self._seen: tuple[int, ...] = ()

    def current(self) -> Published:
        with self._lock:
            while not (published := self._attempt()):
                time.sleep(_RETRY_SECONDS)
            return published

    def close(self) -> None:
        self._published, self._seen = None, ()

    def _latest(self) -> Published | None:
        with suppress(OSError):
            status = os.stat(self._database.sidecar / MANIFEST)
            seen = (status.st_ino, status.st_mtime_ns, status.st_size)
            if seen != self._seen or not self._published:
                self._published, self._seen = Published.open(self._database.sidecar), seen
        return self._published

    def _attempt(self) -> Published | None:
        database = self._database
        database.require()
        published = self._latest()
        if published and published.signature == database.signature():
            return published
        # A live writer vouches for the cache: it checked it before it began.
        if locks.is_held(database.lock("updating")):
            return self._latest()
        try:
            return self._repaired(0 if published else READER_PATIENCE)
        except IndexBusyError:
            if published is None:
                raise
            return published

    def _repaired(self, patience: float) -> Published | None:
        database = self._database
        # A read-only folder or a full disk only keeps the answer from being written down.
        with suppress(OSError):
            database.prepare_sidecar()
            if os.access(database.sidecar, os.W_OK):
                with locks.held_if_free(database.lock("writer")) as free:
                    if free:
                        self._published = validated(database, patience, every_byte=False)
                    return self._published if free else None
        with database.read(patience) as session:
            if self._published and self._published.settings.stamp == settings.load(session).stamp:
                self._published.signature = database.signature()
            else:
                self._published = _in_memory(database, session)
        return self._published
