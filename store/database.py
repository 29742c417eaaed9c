"""The one door to the index file: brief, locked, verified holds."""

from __future__ import annotations

import logging
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lexspace.errors import IndexBusyError, NotFoundError, StorageError, explaining_os_errors
from lexspace.migrations import runner
from lexspace.store import drafts, engine, locks, permissions, settings
from lexspace.store.session import Session

if TYPE_CHECKING:
    import duckdb

log = logging.getLogger("lexspace")

# Every folder of locks and cache holds this file.
SIDECAR_MARK = "writer.lock"

FOREVER = float("inf")
READER_PATIENCE = 2.0
_RETRY_SECONDS = 0.05

# Closing any connection drops the whole process's POSIX lock on the file, so threads take turns.
_turns: dict[Path, threading.RLock] = {}


class PendingMigrationError(StorageError):
    """The file was written by an earlier release."""


class Database:
    """An index file. No lock or connection outlives a `with` block."""

    def __init__(
        self, path: Path, *, memory: int | None = None, threads: int | None = None, spill: bool = True
    ) -> None:
        self.path = path
        self.sidecar = path.with_name(path.name + ".cache")
        self.wal = engine.log_of(path)
        # Asked while waiting for a stock client; a yes ends the wait.
        self.give_up: Callable[[], bool] = lambda: False
        self._spill = spill
        self._idle: duckdb.DuckDBPyConnection | None = None
        self._memory = memory
        self._threads = threads
        # An old index that cannot be written is read from an upgraded copy, made for this signature.
        self._upgraded: tuple[list[int], tempfile.TemporaryDirectory[str]] | None = None

    def exists(self) -> bool:
        if str(self.path).encode(errors="replace").decode() != str(self.path):
            raise StorageError(f"The path {str(self.path)!r} is not UTF-8, which DuckDB needs. Rename it.")
        with explaining_os_errors(f"open {self.path}"):
            if self.path.is_dir():
                raise StorageError(
                    f"{self.path} is a folder; --index names a file, such as {self.path / 'lexspace.duckdb'}."
                )
            return self.path.exists() and self.path.stat().st_size > 0

    def require(self) -> None:
        if not self.exists():
            raise NotFoundError(
                f"There is no index at {self.path}. Create it with `lexspace ingest FOLDER`, "
                "or name another with --index."
            )
        if not os.access(self.path, os.R_OK):
            raise StorageError(f"{self.path} is closed to this user. Its owner can share it with chmod.")

    def _read_only_part(self) -> Path | None:
        parts = (self.path.parent, self.sidecar, self.path)
        return next((path for path in parts if path.exists() and not os.access(path, os.W_OK)), None)

    def require_writable(self) -> None:
        if path := self._read_only_part():
            raise StorageError(f"{path} is read-only, so the index can be queried but not changed.")

    def signature(self) -> list[int]:
        """Changes whenever anything writes to the file or replaces it."""
        status = self.path.stat()
        logged = self.wal.stat().st_size if self.wal.exists() else 0
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, logged]

    def prepare_sidecar(self) -> None:
        """Make the folder for locks and cache, as open as the file is, and only beside an index."""
        exists = self.exists()
        if not self.sidecar.is_dir():
            # A folder made by someone who may only read the index would shut its owner out.
            if exists and not os.access(self.path, os.W_OK) and os.geteuid() != self.path.stat().st_uid:
                return
            if exists:
                with suppress(IndexBusyError, PendingMigrationError), self._opened(False, 0, locked=False):
                    pass
            self.sidecar.mkdir(permissions.PRIVATE_FOLDER, exist_ok=True)
        if exists:
            permissions.follow_throughout(self.sidecar, self.path.stat())

    def lock(self, name: str) -> Path:
        return self.sidecar / f"{name}.lock"

    @contextmanager
    def read(self, patience: float = READER_PATIENCE) -> Iterator[Session]:
        """A consistent read-only view. Waits `patience` seconds for a stock client to let go."""
        self.require()
        with suppress(OSError):
            self.prepare_sidecar()
        with ExitStack() as stack:
            try:
                session = stack.enter_context(self._opened(False, patience))
            except PendingMigrationError:
                self._migrate(patience)
                session = stack.enter_context(self._opened(False, patience))
            yield session

    @contextmanager
    def write(self, state: settings.Settings) -> Iterator[Session]:
        """One transaction, which also saves `state` under a new stamp: on disk whole, or not at all."""
        with self._opened(True, FOREVER) as session:
            if settings.load(session).stamp != state.stamp:
                raise StorageError(f"{self.path} was replaced during the update. Run the command again.")
            session.run("BEGIN")
            yield session
            state.stamp = secrets.token_hex(8)
            settings.save(session, **vars(state))
            session.run("COMMIT")
            session.run("CHECKPOINT")

    def hold(self) -> AbstractContextManager[Session]:
        """Keep everyone else out, with nothing left in a write-ahead log."""
        return self._opened(True, FOREVER)

    def create(self, initial: settings.Settings) -> None:
        """Build an empty index aside and move it into place, so that no half-made one is ever seen."""
        with self.scratch() as folder:
            fresh = Database(folder / "index.duckdb")
            with engine.explained(self.path), engine.room_for_log(fresh.path):
                runner.upgrade(fresh.path)
            with fresh._opened(True, 0, locked=False) as session:
                settings.save(session, **vars(initial))
                session.run("CHECKPOINT")
            fresh.path.chmod(permissions.PRIVATE_FILE)
            self.wal.unlink(missing_ok=True)
            drafts.put_in_place(fresh.path, self.path)
        self.prepare_sidecar()

    def delete(self) -> None:
        """Take away an index that has just been created. Only for the holder of the writer's lock."""
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self.sidecar, ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the index's own disk. Only for the holder of the writer's lock."""
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=self.sidecar))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _migrate(self, patience: float) -> None:
        if self._read_only_part():
            self._migrate_a_copy(patience)
            return
        with self._opened(True, patience, verified=False):
            pass
        log.info("Upgrading %s to this release's format.", self.path)
        with self._turn(), locks.held_fairly(self.lock("file"), shared=False):
            self._upgrade(self.path)

    def _upgrade(self, file: Path) -> None:
        import duckdb

        try:
            with engine.room_for_log(file):
                runner.upgrade(file)
        except duckdb.Error as error:
            raise StorageError(f"Cannot upgrade {self.path}, which is unchanged. {error}") from error

    def _migrate_a_copy(self, patience: float) -> None:
        log.info("%s is read-only and in an earlier format, so a temporary copy is upgraded.", self.path)
        with explaining_os_errors(f"copy {self.path}"), self._opened(False, patience, verified=False):
            signature, folder = self.signature(), tempfile.TemporaryDirectory(prefix="lexspace-")
            for file in filter(Path.exists, (self.path, self.wal)):
                shutil.copyfile(file, Path(folder.name, file.name))
        self._upgrade(Path(folder.name, self.path.name))
        self._upgraded = signature, folder

    def _file(self) -> Path:
        if self._upgraded and self._upgraded[0] == self.signature() and self._read_only_part():
            return Path(self._upgraded[1].name, self.path.name)
        return self.path

    def _turn(self) -> threading.RLock:
        return _turns.setdefault(self.path, threading.RLock())

    @contextmanager
    def _opened(
        self, writing: bool, patience: float, *, locked: bool = True, verified: bool = True
    ) -> Iterator[Session]:
        deadline = time.monotonic() + patience
        announced = False
        while True:
            with ExitStack() as stack:
                stack.enter_context(self._turn())
                if locked:
                    stack.enter_context(locks.held_fairly(self.lock("file"), shared=not writing))
                stack.enter_context(engine.explained(self.path))
                if writing:
                    stack.enter_context(engine.room_for_log(self.path))
                session = Session(stack.enter_context(self._connection()))
                holder = engine.attach(session, self._file(), writing=writing)
                if holder is None:
                    if verified:
                        self._verify(session)
                    yield session
                    return
            if time.monotonic() >= deadline or self.give_up():
                raise IndexBusyError(
                    f"{self.path} is held by {holder}. Close it there, or give it a `lexspace snapshot`."
                )
            if patience == FOREVER and not announced:
                log.warning("Waiting for %s to close %s.", holder, self.path)
                announced = True
            time.sleep(_RETRY_SECONDS)

    @contextmanager
    def _connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """An engine with no file attached. Starting one takes ten times as long as attaching, so it is kept."""
        import duckdb

        spill = self.sidecar / f"spill-{os.getpid()}" if self._spill and os.access(self.sidecar, os.W_OK) else None
        connection, self._idle = self._idle or engine.connect(self._memory, self._threads, spill), None
        try:
            yield connection
            with suppress(duckdb.Error):
                connection.execute("USE memory; DETACH DATABASE IF EXISTS lexspace").fetchall()
                self._idle = connection
        finally:
            if self._idle is None:
                connection.close()

    def close(self) -> None:
        self._idle = None

    def _verify(self, session: Session) -> None:
        import duckdb

        try:
            revision = session.value("SELECT version_num FROM alembic_version")
            session.run("SELECT name, value FROM store_setting LIMIT 0")
        except (duckdb.CatalogException, duckdb.BinderException):
            raise engine.not_an_index(self.path) from None
        known = runner.revisions()
        if revision not in known:
            raise StorageError(
                f"{self.path} was written by a newer lexspace (format {revision}; this one reads up to "
                f"{known[-1]}). Upgrade lexspace. The file was not changed."
            )
        if revision != known[-1]:
            raise PendingMigrationError(f"{self.path} needs a migration.")
