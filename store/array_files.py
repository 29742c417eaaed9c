"""Arrays in files that only grow, each with a checksum."""

import math
import mmap
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict
from weakref import WeakValueDictionary

import numpy as np
from isal.isal_zlib import crc32

from lexspace.numeric.arrays import Array
from lexspace.store import permissions

SUFFIX = ".array"
# Each mapping holds a descriptor open, so small files are read instead, and one mapping serves all its users.
_LEAST_MAPPED = 1 << 20
_mappings: WeakValueDictionary[tuple[Path, int], mmap.mmap] = WeakValueDictionary()


class Entry(TypedDict):
    file: str
    dtype: str
    shape: list[int]
    checksum: int


def _size(entry: Entry) -> int:
    return math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize


def load(folder: Path, entry: Entry) -> Array:
    """Read-only. Raises `OSError` or `ValueError` if the file is missing or short."""
    path, size = folder / entry["file"], _size(entry)
    with path.open("rb") as file:
        if size < _LEAST_MAPPED:
            return np.frombuffer(file.read(size), entry["dtype"]).reshape(entry["shape"])
        if (mapping := _mappings.get((path, size))) is None or mapping.size() < size:
            mapping = _mappings[path, size] = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
    return np.ndarray(entry["shape"], entry["dtype"], mapping)


def load_all(folder: Path, entries: Mapping[str, Entry]) -> dict[str, Array]:
    return {name: load(folder, entry) for name, entry in entries.items()}


def extend(folder: Path, entry: Entry | None, array: Array) -> Entry:
    """Write after the entry's end, where no reader looks, or into a new file."""
    entry = entry or Entry(
        file=secrets.token_hex(8) + SUFFIX, dtype=array.dtype.str, shape=[0, *array.shape[1:]], checksum=0
    )
    data = np.ascontiguousarray(array, entry["dtype"]).reshape(-1).view(np.uint8).data
    with open(folder / entry["file"], "ab", opener=permissions.opener) as file:
        file.truncate(_size(entry))
        file.write(data)
    shape = [entry["shape"][0] + len(array), *array.shape[1:]]
    return Entry(file=entry["file"], dtype=entry["dtype"], shape=shape, checksum=crc32(data, entry["checksum"]))


def write_all(folder: Path, arrays: Mapping[str, Array]) -> dict[str, Entry]:
    return {name: extend(folder, None, array) for name, array in arrays.items()}


def is_intact(folder: Path, entry: Entry) -> bool:
    checksum, left = 0, _size(entry)
    try:
        with (folder / entry["file"]).open("rb", buffering=0) as file:
            while chunk := file.read(min(left, _LEAST_MAPPED)):
                checksum, left = crc32(chunk, checksum), left - len(chunk)
    except OSError:
        return False
    return not left and checksum == entry["checksum"]
