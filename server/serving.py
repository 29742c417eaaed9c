"""`serve`: the server's socket, and its child processes for watching and for SQL."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple

from lexspace import limits
from lexspace.errors import (
    InputError,
    LexspaceError,
    NotFoundError,
    UsageError,
    explaining_os_errors,
    refuse_given,
    require_range,
)
from lexspace.index import Index
from lexspace.server.hosts import is_loopback
from lexspace.store import permissions
from lexspace.text.source import FilePath

log = logging.getLogger("lexspace")

_PROGRAM = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]
_YIELD_SECONDS = 3
# The statement's own allowance, and what the interpreter and its libraries take.
_CAP_BYTES = limits.HTTP_SQL_BYTES + 700_000_000


class ConfinedSql:
    """Runs one statement at a time in a process that can be killed, since not all of DuckDB heeds its own limits."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._turn = threading.Lock()

    def __call__(self, query: str) -> bytes:
        if "\0" in query or len(query.encode()) > limits.HTTP_QUERY_BYTES:
            raise InputError(f"A statement is at most {limits.HTTP_QUERY_BYTES:,} bytes, and holds no NUL.")
        if not self._turn.acquire(timeout=limits.HTTP_SQL_SECONDS):
            raise InputError("Another statement is still running. Try again in a moment.")
        try:
            # A statement holds the file, so an update in progress goes first.
            deadline = time.monotonic() + _YIELD_SECONDS
            while self._index.status()[0].updating and time.monotonic() < deadline:
                time.sleep(0.05)
            return self._run(query)
        finally:
            self._turn.release()

    def _run(self, query: str) -> bytes:
        caps = f"ulimit -d {_CAP_BYTES // 1024}; ulimit -c 0; ulimit -f {limits.HTTP_ANSWER_BYTES // 512}"
        options = [
            "--max-rows",
            str(limits.HTTP_SQL_ROWS),
            "--memory",
            str(limits.HTTP_SQL_BYTES),
            "--format",
            "json",
        ]
        command = [
            "sh",
            "-c",
            f'{caps}; exec "$@"',
            "sh",
            *_PROGRAM,
            "sql",
            f"--index={self._index.path}",
            *options,
            "--",
            query,
        ]
        environment = {"PATH": os.environ.get("PATH", ""), "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
        environment |= {
            name: os.environ[name] for name in ("PYTHONPATH", "HOME", "LD_LIBRARY_PATH") if name in os.environ
        }
        with tempfile.TemporaryFile() as answer:
            try:
                done = subprocess.run(
                    command,
                    stdout=answer,
                    stderr=subprocess.PIPE,
                    env=environment,
                    timeout=limits.HTTP_SQL_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise InputError(f"The statement ran past the limit of {limits.HTTP_SQL_SECONDS} seconds.") from None
            if not done.returncode:
                answer.seek(0)
                return answer.read()
        message = done.stderr.decode(errors="replace").strip()
        expected = message.startswith("Error: ") and "Cannot write the output" not in message
        raise InputError(
            message.removeprefix("Error: ")
            if expected
            else "The statement passed the limit on memory or on the answer's size."
        )


@contextmanager
def _watcher(index: Index, folder: FilePath, options: Mapping[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    flags = [
        f"--{name.replace('_', '-')}" + (f"={value}" if value is not True else "") for name, value in options.items()
    ]
    # It stops when its input closes, so it does not outlive a server that is killed.
    command = [
        *_PROGRAM,
        "watch",
        f"--index={index.path}",
        "--until-input-ends",
        *flags,
        "--",
        os.fspath(folder),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as child:
        yield child


class Access(NamedTuple):
    """The token that requests must carry, and whether it was made here and so has to be shown."""

    token: str | None
    is_new: bool = False


def access(index: Index, host: str, token: str | None, no_token: bool) -> Access:
    """The server is no more open than the file, unless its user says so."""
    if no_token:
        refuse_given("does not go with --no-token", token=token)
    elif token := token or os.environ.get("LEXSPACE_TOKEN"):
        return Access(token)
    if not is_loopback(host):
        raise UsageError(
            f"Listening on {host} would open the index to other machines. Set LEXSPACE_TOKEN, or give --token."
        )
    return Access(None) if no_token or permissions.is_public(index.path) else Access(secrets.token_hex(16), True)


def serve(
    index: Index, host: str, port: int, allowed: Access, folder: FilePath | None, options: Mapping[str, Any]
) -> None:
    try:
        import uvicorn

        from lexspace.server import service
    except ModuleNotFoundError as error:
        raise LexspaceError(f"`serve` needs {error.name}. Install it with: pip install 'lexspace[serve]'") from None
    from lexspace.ingest.folders.request import request_for

    require_range("--port", port, 0, 65535)
    named = {name: value for name, value in options.items() if value is not None and value is not False}
    request_for([], named)
    if folder is None and named:
        raise UsageError(f"--{next(iter(named)).replace('_', '-')} is for the watcher; give --watch FOLDER too.")
    if folder is not None and not os.path.isdir(folder):
        raise NotFoundError(f"There is no folder {folder} to watch.")
    try:
        index.status()
    except NotFoundError as error:
        if folder is None:
            log.warning("%s", error)
    with explaining_os_errors(f"listen on {host} port {port}"):
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, nullcontext() if folder is None else _watcher(index, folder, named) as child:
        app = service.application(
            index,
            ConfinedSql(index),
            token=allowed.token,
            watching=lambda: None if child is None else child.poll() is None,
        )
        log.info(
            "Serving %s at http://%s:%s/%s",
            index.path,
            f"[{host}]" if ":" in host else host,
            listener.getsockname()[1],
            f"#token={allowed.token}" if allowed.is_new else "",
        )
        if allowed.is_new:
            log.info("The index is private, so that link carries a token. Programs send it as a bearer token.")
        # uvicorn raises the signal again once it has stopped; ending by it would skip the watcher's turn.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
