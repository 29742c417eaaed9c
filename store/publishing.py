"""Keeps the read cache true to the index file. A manifest says which arrays make up the published state."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lexspace.errors import IndexBusyError
from lexspace.store import drafts, files, locks, permissions, prepared, settings, spaces
from lexspace.store.database import READER_PATIENCE, Database
from lexspace.store.draft import Draft
from lexspace.store.files import Corpus
from lexspace.store.session import Session
from lexspace.store.settings import Settings
from lexspace.store.shelf import FolderShelf, Shelf
from lexspace.store.state import Outline, State

log = logging.getLogger("lexspace")

_MANIFEST = "manifest"
# A manifest of another release fails its checksum.
_VERSION = b"lexspace cache 4"
_RETRY_SECONDS = 0.005
_REBUILT_TOKENS = 10_000_000


class Published(State):
    """`signature` is the index file's when this state was last known to be the file's own."""

    def __init__(self, stored: Settings, outline: Outline, shelf: Shelf, signature: list[int]) -> None:
        super().__init__(stored, outline, shelf)
        self.signature = signature

    def is_touched(self) -> bool:
        return isinstance(self.shelf, FolderShelf) and bool(self.shelf.touched)

    def verify(self, *, every_file: bool = False) -> bool:
        return not isinstance(self.shelf, FolderShelf) or self.shelf.verify(every_file=every_file)

    def draft(self) -> Draft:
        assert isinstance(self.shelf, FolderShelf)
        return Draft(self.settings, self.outline, self.shelf.copy())


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(_VERSION + content).hexdigest().encode()


def _opened(folder: Path) -> Published | None:
    """None if the cache is missing, plainly damaged or another release's."""
    try:
        checksum, _, content = (folder / _MANIFEST).read_bytes().partition(b"\n")
        if checksum != _checksum(content):
            return None
        manifest: dict[str, Any] = json.loads(content)
        outline = Outline(**manifest["outline"])
        outline.corpora = {name: Corpus(**corpus) for name, corpus in manifest["outline"]["corpora"].items()}
        shelf = FolderShelf(folder, manifest["shelf"])
        return Published(Settings(**manifest["settings"]), outline, shelf, manifest["signature"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def publish(database: Database, state: State) -> None:
    """Switch readers to this state in one step, and delete the files that it has no use for."""
    shelf, folder = state.shelf, database.sidecar
    assert isinstance(shelf, FolderShelf)
    manifest = {"settings": vars(state.settings), "outline": asdict(state.outline), "shelf": shelf.sealed()}
    content = json.dumps({"signature": database.signature(), **manifest}).encode()
    with open(folder / "manifest.draft", "wb", opener=permissions.opener) as file:
        file.write(_checksum(content) + b"\n" + content)
    (folder / "manifest.draft").replace(folder / _MANIFEST)
    shelf.delete_other_files()
    prepared.discard(folder, {state.outline.edition, *(space.owner for space in state.spaces.values())})


def abandon_drafts(folder: Path) -> None:
    """Give back the disk that an update which failed had taken."""
    published = _opened(folder)
    shelf = published.shelf if published else FolderShelf(folder)
    assert isinstance(shelf, FolderShelf)
    shelf.delete_other_files()


def remove_leftovers(folder: Path) -> None:
    """Delete what killed writers, killed queries and earlier releases left behind."""
    drafts.sweep(folder)
    for name in os.listdir(folder):
        if name.startswith("scratch-"):
            shutil.rmtree(folder / name, ignore_errors=True)
        elif name.endswith((".derived", ".json")):
            (folder / name).unlink()
        elif name.startswith("spill-"):
            try:
                os.kill(int(name.removeprefix("spill-")), 0)
            except ProcessLookupError:
                shutil.rmtree(folder / name, ignore_errors=True)
            except (PermissionError, ValueError):
                continue


def _loaded(session: Session, shelf: Shelf) -> Draft:
    """The file's whole state, put on an empty shelf."""
    from lexspace.numeric.workers import Workers
    from lexspace.store import batches, commits, counts, passages, vectors, vocabulary

    draft = Draft(settings.load(session), Outline(corpora=files.load_corpora(session)), shelf)
    vocabulary.start(shelf, counts.load_spellings(session, draft.settings.next_word), counts.load_tally(session))
    commits.describe_files(session, draft)
    batches.start(shelf)
    with Workers() as workers:
        for batch in passages.load(session, draft.relation_numbers):
            draft.append(batch, workers.map)
        draft.cover(_REBUILT_TOKENS, workers.map)
    for stored in spaces.load_spaces(session):
        space = replace(stored, basis=vectors.load_basis(session, stored))
        draft.start_space(space)
        draft.revise_rows(space, vectors.load(session, space), np.zeros(0, int))
    return draft


def rebuild(database: Database, session: Session) -> None:
    """Write the whole cache from the file. Needs the writer's lock."""
    try:
        draft = _loaded(session, FolderShelf(database.sidecar))
        prepared.discard(database.sidecar)
        publish(database, draft)
    except BaseException:
        abandon_drafts(database.sidecar)
        raise


def validated(database: Database, patience: float, *, every_file: bool = False) -> Published:
    """The cache, rebuilt unless it bears the file's stamp and passes its checksums. Needs the writer's lock.

    Only the files that have been touched since they were written are checked, unless `every_file` is asked for.
    """
    published = _opened(database.sidecar)
    was_touched = published is not None and published.is_touched()
    if published and not published.verify(every_file=every_file):
        log.warning("The cache in %s was damaged, and is rebuilt from the index.", database.sidecar)
        published = None
    if published and published.signature == database.signature():
        if was_touched:
            publish(database, published)
        return published
    with database.read(patience) as session:
        if published and published.settings.stamp == settings.load(session).stamp:
            publish(database, published)
        else:
            rebuild(database, session)
    if (published := _opened(database.sidecar)) is None:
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
            status = os.stat(self._database.sidecar / _MANIFEST)
            seen = (status.st_ino, status.st_mtime_ns, status.st_size)
            if seen != self._seen or not self._published:
                self._published, self._seen = _opened(self._database.sidecar), seen
        return self._published

    def _attempt(self) -> Published | None:
        database = self._database
        database.require()
        published = self._latest()
        if published and published.signature == database.signature() and not published.is_touched():
            return published
        # A live writer vouches for the cache: it checked it before it began.
        if locks.is_held(database.lock("updating")):
            return self._latest()
        try:
            return self._repaired(0 if published else READER_PATIENCE)
        except IndexBusyError:
            if published is None or not published.verify():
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
                        self._published = validated(database, patience)
                    return self._published if free else None
        with database.read(patience) as session:
            known = self._published
            if known and known.settings.stamp == settings.load(session).stamp and known.verify():
                known.signature = database.signature()
            else:
                draft = _loaded(session, Shelf())
                self._published = Published(draft.settings, draft.outline, draft.shelf, database.signature())
        return self._published
