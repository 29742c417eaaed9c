"""The one door to the index file: brief, locked, verified holds."""

from __future__ import annotations

import logging
import os
import re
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
from lexspace.store import locks, settings
from lexspace.store.session import Session, quoted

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
        self.wal = path.with_name(path.name + ".wal")
        # Asked while waiting for a stock client; a yes ends the wait.
        self.give_up: Callable[[], bool] = lambda: False
        self._spill = spill
        self._idle: duckdb.DuckDBPyConnection | None = None
        self._memory = memory
        self._threads = threads

    def exists(self) -> bool:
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

    def require_writable(self) -> None:
        for path in (self.path.parent, self.sidecar, self.path):
            if path.exists() and not os.access(path, os.W_OK):
                raise StorageError(f"{path} is read-only, so the index can be queried but not changed.")

    def signature(self) -> list[int]:
        """Changes whenever anything writes to the file or replaces it."""
        status = self.path.stat()
        logged = self.wal.stat().st_size if self.wal.exists() else 0
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, logged]

    def prepare_sidecar(self) -> None:
        """Make the folder for locks and cache, no more readable than the file, and only beside an index."""
        if not os.access(self.path.parent, os.W_OK):
            return
        mode = 0o777
        if self.exists():
            mode = self.path.stat().st_mode & 0o666
            mode |= 0o700 | mode >> 2 & 0o011
        if self.sidecar.is_dir():
            if (present := self.sidecar.stat().st_mode & 0o777) & ~mode:
                with suppress(PermissionError):
                    self.sidecar.chmod(present & mode)
            return
        if self.exists():
            with suppress(IndexBusyError, PendingMigrationError), self._opened(False, 0, locked=False):
                pass
        with explaining_os_errors(f"create {self.sidecar}"):
            self.sidecar.mkdir(mode, exist_ok=True)

    def lock(self, name: str) -> Path:
        return self.sidecar / f"{name}.lock"

    @contextmanager
    def read(self, patience: float = READER_PATIENCE) -> Iterator[Session]:
        """A consistent read-only view. Waits `patience` seconds for a stock client to let go."""
        self.require()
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
            with self._explained():
                runner.upgrade(fresh.path)
            with fresh._opened(True, 0, locked=False) as session:
                settings.save(session, **vars(initial))
                session.run("CHECKPOINT")
            self.wal.unlink(missing_ok=True)
            fresh.path.replace(self.path)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the index's own disk. Only for the holder of the writer's lock."""
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=self.sidecar))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _migrate(self, patience: float) -> None:
        import duckdb

        with self._opened(True, patience, verified=False):
            pass
        log.info("Upgrading %s to this release's format.", self.path)
        with self._turn(), locks.held_fairly(self.lock("file"), shared=False), self._explained():
            try:
                runner.upgrade(self.path)
            except duckdb.Error as error:
                raise StorageError(f"Cannot upgrade {self.path}, which is unchanged. {error}") from error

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
                stack.enter_context(self._explained())
                session = Session(stack.enter_context(self._connection()))
                holder = self._attach(session, writing)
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

        connection, self._idle = self._idle or self._connect(), None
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

    def _connect(self) -> duckdb.DuckDBPyConnection:
        import duckdb

        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # These save next to nothing here, and trying them slows every write.
            "disabled_compression_methods": "alp,alprd,roaring",
            "python_enable_replacements": False,
            "temp_directory": str(self.sidecar / f"spill-{os.getpid()}")
            if self._spill and self.sidecar.is_dir()
            else "",
        }
        if self._memory:
            config["memory_limit"] = f"{self._memory}B"
        if self._threads:
            config["threads"] = self._threads
        return duckdb.connect(config=config)

    def _attach(self, session: Session, writing: bool) -> str | None:
        """Open the file, or name the process that holds it."""
        import duckdb

        # Every transaction ends in a checkpoint, which is atomic; a log would write everything twice.
        mode = "RECOVERY_MODE no_wal_writes" if writing else "READ_ONLY"
        try:
            session.run(f"ATTACH {quoted(str(self.path))} AS lexspace (TYPE duckdb, {mode})")
        except duckdb.ResourceInUseException:
            raise IndexBusyError(
                f"This process has {self.path} open through another DuckDB connection. Close that first."
            ) from None
        except duckdb.IOException as error:
            if "Could not set lock" in str(error):
                holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
                return holder[1] if holder else "another program"
            if "not a valid DuckDB" in str(error):
                raise self._not_an_index() from None
            raise
        session.run("USE lexspace; SET enable_progress_bar = false")
        return None

    def _verify(self, session: Session) -> None:
        import duckdb

        try:
            revision = session.value("SELECT version_num FROM alembic_version")
            session.run("SELECT name, value FROM store_setting LIMIT 0")
        except (duckdb.CatalogException, duckdb.BinderException):
            raise self._not_an_index() from None
        known = runner.revisions()
        if revision not in known:
            raise StorageError(
                f"{self.path} was written by a newer lexspace (format {revision}; this one reads up to "
                f"{known[-1]}). Upgrade lexspace. The file was not changed."
            )
        if revision != known[-1]:
            raise PendingMigrationError(f"{self.path} needs a migration.")

    def _not_an_index(self) -> StorageError:
        return StorageError(f"{self.path} is not a lexspace index, and was not changed. Name another with --index.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except duckdb.OutOfMemoryException as error:
            raise StorageError(f"Out of memory; raise --memory. {str(error).splitlines()[0]}") from error
        except (
            duckdb.IOException,
            duckdb.FatalException,
            duckdb.TransactionException,
            duckdb.SerializationException,
        ) as error:
            raise StorageError(f"Cannot use {self.path}; it is as its last complete update left it. {error}") from error
