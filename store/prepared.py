"""What queries have worked out and can use again. Nothing here is needed, and any of it may be deleted."""

import hashlib
import json
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from isal.isal_zlib import crc32

from lexspace.numeric.arrays import Array
from lexspace.store import mapping, permissions
from lexspace.store.mapping import Place

T = TypeVar("T")

_SUFFIX = ".prepared"
_REMEMBERED = 96
_MOST_BYTES = 4_000_000_000
# A file ends with its table of arrays, that table's length, and a checksum of all before.
_NUMBER_BYTES = 4


def _files(folder: Path) -> list[Path]:
    return [folder / name for name in os.listdir(folder) if name.endswith(_SUFFIX)]


def discard(folder: Path, spared: Collection[str] = ()) -> None:
    """Delete the saved arrays of all owners but these."""
    for path in _files(folder):
        if path.name.partition("-")[0] not in spared:
            path.unlink(missing_ok=True)


class Prepared:
    """Outlasts updates, so a key must name all that its value depends on.

    Saved arrays have an owner, such as one fit of a space, and are deleted when it ends.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._values: dict[object, Any] = {}
        self._lock = threading.Lock()

    def recall(self, key: object) -> Any:
        with self._lock:
            if key in self._values:
                self._values[key] = self._values.pop(key)
            return self._values.get(key)

    def keep(self, key: object, value: T) -> T:
        with self._lock:
            self._values[key] = value
            if len(self._values) > _REMEMBERED:
                del self._values[next(iter(self._values))]
        return value

    def remembered(self, key: object, compute: Callable[[], T]) -> T:
        value: T | None = self.recall(key)
        return self.keep(key, compute()) if value is None else value

    def _path(self, folder: Path, owner: str, key: object) -> Path:
        return folder / f"{owner}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}{_SUFFIX}"

    def load(self, owner: str, key: object) -> dict[str, Array] | None:
        if self._folder is None:
            return None
        with suppress(OSError, ValueError):
            content = mapping.whole(self._path(self._folder, owner, key))
            size, checksum = content[-2 * _NUMBER_BYTES :].view("<u4").tolist()
            if crc32(content[:-_NUMBER_BYTES].data) == checksum:
                table = json.loads(content[-2 * _NUMBER_BYTES - size : -2 * _NUMBER_BYTES].tobytes())
                return {name: Place(*place).view(content) for name, place in table.items()}
        return None

    def earlier(self, owner: str, key: object) -> dict[str, Array] | None:
        """From this process's memory, else from another's file."""
        arrays: dict[str, Array] | None = self.recall((owner, key))
        return arrays or self.load(owner, key)

    def save(self, owner: str, key: object, arrays: Mapping[str, Array]) -> None:
        """For other processes, if the folder can be written and has room."""
        if (folder := self._folder) is None:
            return
        places, pieces = mapping.laid_out(arrays)
        table = json.dumps(places).encode()
        pieces += [table, len(table).to_bytes(_NUMBER_BYTES, "little")]
        draft = folder / f"draft-{secrets.token_hex(8)}{_SUFFIX}"
        with suppress(OSError):
            try:
                if shutil.disk_usage(folder).free > 2 * sum(map(len, pieces)):
                    with open(draft, "wb", opener=permissions.opener) as file:
                        checksum = 0
                        for piece in pieces:
                            checksum = crc32(piece, checksum)
                            file.write(piece)
                        file.write(checksum.to_bytes(_NUMBER_BYTES, "little"))
                    draft.replace(self._path(folder, owner, key))
                    _make_room(folder)
            finally:
                draft.unlink(missing_ok=True)

    def shared(
        self, owner: str, key: object, compute: Callable[[], dict[str, Array]], version: str = ""
    ) -> dict[str, Array]:
        """The earlier arrays if they have this version; else worked out, and saved in their place."""
        mark = np.frombuffer(version.encode(), np.uint8)
        arrays = self.earlier(owner, key)
        if arrays is None or not np.array_equal(arrays["version"], mark):
            self.save(owner, key, arrays := {**compute(), "version": mark})
        return {name: array for name, array in self.keep((owner, key), arrays).items() if name != "version"}


def _make_room(folder: Path) -> None:
    total = 0
    for status, path in sorted(((path.stat(), path) for path in _files(folder)), key=lambda item: -item[0].st_mtime):
        if total > _MOST_BYTES:
            path.unlink(missing_ok=True)
        total += status.st_size
