"""Named arrays in files that never change, but for growing at the end, where no reader looks."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from lexspace.numeric.arrays import Array
from lexspace.store import drafts, mapping, permissions
from lexspace.store.mapping import Place

SUFFIX = ".array"
# A growing file is made this much longer than it needs, so that its mapping outlasts the next updates.
_HEADROOM = 1 / 24
_CHECKED_BYTES = 1 << 20


class _File(NamedTuple):
    """The bytes in use, their checksum, and the file's change time when they were last known to be right."""

    size: int = 0
    checksum: int = 0
    changed: int = 0


class Shelf:
    """In memory. Names are paths, such as `words/starts`, and a group is the names under one prefix."""

    def __init__(self) -> None:
        self._parts: dict[str, list[Array]] = {}

    def names(self) -> Iterable[str]:
        return self._parts

    def __getitem__(self, name: str) -> Array:
        if len(self._parts[name]) > 1:
            self._parts[name] = [np.concatenate(self._parts[name])]
        return self._parts[name][0]

    def group(self, prefix: str) -> dict[str, Array]:
        return {name[len(prefix) :]: self[name] for name in self.names() if name.startswith(prefix)}

    def put(self, prefix: str, arrays: Mapping[str, Array]) -> None:
        """Add or replace arrays that will not grow."""
        self._parts |= {prefix + name: [array] for name, array in arrays.items()}

    def extend(self, name: str, array: Array) -> None:
        parts = self._parts.setdefault(name, [])
        parts.append(array.astype(parts[0].dtype, copy=False) if parts else array)

    def drop(self, prefix: str) -> None:
        self._parts = {name: parts for name, parts in self._parts.items() if not name.startswith(prefix)}


class FolderShelf(Shelf):
    """Only the holder of the writer's lock may change one, and only a copy."""

    def __init__(self, folder: Path, listing: Mapping[str, Any] | None = None) -> None:
        """Raises `OSError` or `ValueError` if a listed file is missing or short."""
        self._folder = folder
        self._files = {file: _File(*item) for file, item in listing["files"].items()} if listing else {}
        self._places = {n: (file, Place(*at)) for n, (file, at) in listing["arrays"].items()} if listing else {}
        self._written: set[str] = set()
        # The files that something has written to, or copied, since their checksums were taken.
        self.touched: list[str] = []
        for file, (size, _, changed) in self._files.items():
            status = os.stat(f"{folder}/{file}")
            if status.st_size < size:
                raise ValueError(f"{file} is cut short")
            if status.st_ctime_ns != changed:
                self.touched.append(file)
        # Loaded now, so that they stay however many updates delete them.
        self._contents = {file: mapping.load(folder / file, *item[:2]) for file, item in self._files.items()}

    def copy(self) -> "FolderShelf":
        other = FolderShelf(self._folder)
        other._files, other._places, other._contents = dict(self._files), dict(self._places), dict(self._contents)
        return other

    def names(self) -> Iterable[str]:
        return self._places

    def __getitem__(self, name: str) -> Array:
        file, place = self._places[name]
        if (content := self._contents.get(file)) is None:
            content = self._contents[file] = mapping.load(self._folder / file, *self._files[file][:2])
        return place.view(content)

    def _append(self, file: str, pieces: Iterable[bytes | memoryview], *, grows: bool) -> None:
        size, checksum, _ = self._files.get(file, _File())
        with open(self._folder / file, "r+b" if file in self._files else "wb", opener=permissions.opener) as out:
            out.seek(size)
            for piece in pieces:
                size, checksum = size + out.write(piece), crc32(piece, checksum)
            out.flush()
            if grows and size >= mapping.LEAST_MAPPED and os.fstat(out.fileno()).st_size == size:
                out.truncate(int(size * (1 + _HEADROOM)))
        self._files[file] = _File(size, checksum)
        self._contents.pop(file, None)
        self._written.add(file)

    def put(self, prefix: str, arrays: Mapping[str, Array]) -> None:
        file, (places, pieces) = secrets.token_hex(8) + SUFFIX, mapping.laid_out(arrays)
        self._places |= {prefix + name: (file, place) for name, place in places.items()}
        self._append(file, pieces, grows=False)

    def extend(self, name: str, array: Array) -> None:
        if name in self._places and not len(array):
            return
        new = secrets.token_hex(8) + SUFFIX, Place(0, array.dtype.str, [0])
        file, place = self._places.get(name, new)
        self._append(file, [mapping.bytes_of(array.astype(place.dtype, copy=False))], grows=True)
        self._places[name] = file, place._replace(shape=[place.shape[0] + len(array), *array.shape[1:]])

    def drop(self, prefix: str) -> None:
        self._places = {name: place for name, place in self._places.items() if not name.startswith(prefix)}

    def _is_intact(self, file: str) -> bool:
        checksum, left = 0, self._files[file].size
        with (self._folder / file).open("rb", buffering=0) as content:
            while chunk := content.read(min(left, _CHECKED_BYTES)):
                checksum, left = crc32(chunk, checksum), left - len(chunk)
        return not left and checksum == self._files[file].checksum

    def verify(self, *, every_file: bool) -> bool:
        """Whether the touched files, or all, pass their checksums."""
        try:
            files = list(self._files) if every_file else self.touched
            times = {file: (self._folder / file).stat().st_ctime_ns for file in files}
            if not all(map(self._is_intact, files)):
                return False
        except OSError:
            return False
        self._files |= {file: self._files[file]._replace(changed=time) for file, time in times.items()}
        self.touched = []
        return True

    def sealed(self) -> dict[str, Any]:
        """The listing, once all that it names is on disk."""
        used = {file for file, _ in self._places.values()}
        for file in self._written & used:
            drafts.sync(self._folder / file)
            self._files[file] = self._files[file]._replace(changed=(self._folder / file).stat().st_ctime_ns)
        self._written.clear()
        self._files = {file: item for file, item in self._files.items() if file in used}
        self._contents = {file: content for file, content in self._contents.items() if file in used}
        return {"files": self._files, "arrays": self._places}

    def delete_other_files(self) -> None:
        for name in os.listdir(self._folder):
            if name.endswith(SUFFIX) and name not in self._files:
                (self._folder / name).unlink(missing_ok=True)
