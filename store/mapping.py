"""Files of arrays, mapped into memory and shared by all their users in a process."""

import math
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from lexspace.numeric.arrays import Array

# Each mapping holds a descriptor open, so small files are read instead.
LEAST_MAPPED = 1 << 19
_ALIGNMENT = 64

_loaded: WeakValueDictionary[object, Array] = WeakValueDictionary()


class Place(NamedTuple):
    """Where an array lies in a file."""

    offset: int
    dtype: str
    shape: list[int]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def view(self, content: Array) -> Array:
        return content[self.offset : self.offset + self.size].view(self.dtype).reshape(self.shape)


def bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def laid_out(arrays: Mapping[str, Array]) -> tuple[dict[str, Place], list[bytes | memoryview]]:
    """Several arrays as the pieces of one file."""
    places, size = {}, 0
    pieces: list[bytes | memoryview] = []
    for name, array in arrays.items():
        places[name] = Place(size, array.dtype.str, list(array.shape))
        pieces += [bytes_of(array), bytes(-array.nbytes % _ALIGNMENT)]
        size += array.nbytes + len(pieces[-1])
    return places, pieces


def whole(path: Path, most_read: int = -1) -> Array:
    """A file's bytes, read-only. Of a small file, no more than `most_read` if that is given."""
    with path.open("rb") as file:
        is_large = (os.fstat(file.fileno()).st_size if most_read < 0 else most_read) >= LEAST_MAPPED
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read(most_read)
    return np.ndarray(len(data), np.uint8, data)


def load(path: Path, size: int, checksum: int) -> Array:
    """At least the first `size` bytes. A file that has grown within its mapping keeps its warm pages."""
    key = path.name if size >= LEAST_MAPPED else (path.name, size, checksum)
    content = _loaded.get((path.parent, key))
    if content is None or len(content) < size:
        content = _loaded[path.parent, key] = whole(path, size)
    return content


def release(*arrays: Array) -> None:
    """Hand back the pages of mapped arrays, so that a pass over all of them needs little memory."""
    for array in arrays:
        base: object = array
        while isinstance(base, np.ndarray):
            base = base.base
        if isinstance(base, mmap.mmap):
            base.madvise(mmap.MADV_DONTNEED)
