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
# A writer waits this long for a read-only client before it goes on with a copy of the file.
_WRITER_PATIENCE = 1.0
_COPIED_BYTES = 4 << 20

# Closing any connection drops the whole process's POSIX lock on the file, so threads take turns.
_turns: dict[Path, threading.RLock] = {}


class PendingMigrationError(StorageError):
    """The file was written by an earlier release."""


class Database:
    """An index file. No lock on it outlives a `with` block."""

    def __init__(
        self,
        path: Path,
        finish_upgrade: Callable[[Database], None] = lambda copy: None,
        *,
        memory: int | None = None,
        threads: int | None = None,
        spill: bool = True,
    ) -> None:
        """`finish_upgrade` does to a migrated copy whatever SQL cannot."""
        self.path = path
        self._finish_upgrade = finish_upgrade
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

    def another(self, *, memory: int | None = None, threads: int | None = None, spill: bool = True) -> Database:
        """The same file, with an engine of its own."""
        return Database(self.path, self._finish_upgrade, memory=memory, threads=threads, spill=spill)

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
        """Upgrade a copy, and put it in the file's place if that can be written. Else only this process reads it."""
        log.info("Upgrading %s to this release's format.", self.path)
        if not self._read_only_part():
            try:
                with locks.held(self.lock("upgrade")):
                    self._migrate_for_good(patience)
                return
            except (OSError, StorageError) as error:
                if isinstance(error, IndexBusyError) or not engine.is_full_disk(error):
                    raise
        folder = tempfile.TemporaryDirectory(prefix="lexspace-")
        with explaining_os_errors(f"upgrade a temporary copy of {self.path}"):
            self._upgraded = self._upgrade_into(Path(folder.name, "index.duckdb"), patience), folder
        log.info("It cannot be written, so only a temporary copy was upgraded.")

    def _migrate_for_good(self, patience: float) -> None:
        from lexspace.store import snapshot

        with suppress(PendingMigrationError), self._opened(False, patience):
            # Another process has done it meanwhile.
            return
        if not permissions.can_replace(self.path):
            with self._opened(True, patience, verified=False):
                pass
            with self._turn(), locks.held_fairly(self.lock("file"), shared=False):
                self._upgrade(self.path)
            return
        with drafts.folder_in(self.sidecar) as folder:
            copy = Database(folder / "upgraded.duckdb", memory=self._memory)
            signature = self._upgrade_into(copy.path, patience)
            with copy._opened(False, 0, locked=False) as session:
                snapshot.copy(session, folder / "compact.duckdb")
            with self._opened(False, patience, verified=False):
                if self.signature() != signature:
                    raise StorageError(f"{self.path} was changed during its upgrade. Run the command again.")
                permissions.keep(self.path, folder / "compact.duckdb")
                drafts.put_in_place(folder / "compact.duckdb", self.path)
                self.wal.unlink(missing_ok=True)

    def _upgrade_into(self, copy: Path, patience: float) -> list[int]:
        """Gives the signature of the file that was copied."""
        with self._opened(False, patience, verified=False), self._copied(copy), engine.room_for_log(copy):
            signature = self.signature()
            if self.wal.exists():
                shutil.copyfile(self.wal, engine.log_of(copy))
        self._upgrade(copy)
        self._finish_upgrade(Database(copy))
        return signature

    @contextmanager
    def _copied(self, target: Path) -> Iterator[None]:
        """Closing any descriptor of the file drops this process's lock on it, so ours stays open for the block."""
        with self.path.open("rb") as original:
            with target.open("wb") as copy:
                shutil.copyfileobj(original, copy, _COPIED_BYTES)
            yield

    def _leave_to_readers(self) -> None:
        """If only read-only clients hold the file, let them keep it, and put a copy in its place to go on with."""
        with suppress(IndexBusyError, OSError), self._opened(False, 0), drafts.folder_in(self.sidecar) as folder:
            if permissions.can_replace(self.path):
                with self._copied(folder / "copy.duckdb"):
                    permissions.keep(self.path, folder / "copy.duckdb")
                    drafts.put_in_place(folder / "copy.duckdb", self.path)
                log.info("A read-only client holds %s. It will see this update only once it reconnects.", self.path)

    def _upgrade(self, file: Path) -> None:
        import duckdb

        try:
            with engine.room_for_log(file):
                runner.upgrade(file)
        except duckdb.Error as error:
            raise StorageError(f"Cannot upgrade {self.path}, which is unchanged. {error}") from error

    def _file(self) -> Path:
        if self._upgraded and self._upgraded[0] == self.signature():
            return Path(self._upgraded[1].name, "index.duckdb")
        return self.path

    def _turn(self) -> threading.RLock:
        return _turns.setdefault(self.path, threading.RLock())

    @contextmanager
    def _opened(
        self, writing: bool, patience: float, *, locked: bool = True, verified: bool = True
    ) -> Iterator[Session]:
        deadline = time.monotonic() + patience
        next_copy, announced = time.monotonic() + _WRITER_PATIENCE, False
        while True:
            with ExitStack() as stack:
                stack.enter_context(self._turn())
                if locked:
                    stack.enter_context(locks.held_fairly(self.lock("file"), shared=not writing))
                stack.enter_context(engine.explained(self.path))
                if writing:
                    stack.enter_context(engine.room_for_log(self.path))
                session = Session(stack.enter_context(self._connection()))
                holder = engine.attach(session, self.path if writing else self._file(), writing=writing)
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
            if writing and patience == FOREVER and time.monotonic() >= next_copy:
                self._leave_to_readers()
                next_copy = time.monotonic() + 5 * _WRITER_PATIENCE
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

    def limit(self, memory: int, threads: int) -> None:
        """For the engine from now on."""
        if (memory, threads) != (self._memory, self._threads):
            self._memory, self._threads, self._idle = memory, threads, None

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
