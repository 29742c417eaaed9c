"""Many strings in one array of bytes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexspace.numeric.arrays import Array, concatenated_ranges, hash_runs, offsets_of

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Strings:
    """String i is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    data: Array

    @staticmethod
    def of(strings: pa.Array) -> Strings:
        """A null becomes the empty string."""
        import pyarrow as pa

        plain = strings.cast(pa.large_string()).fill_null("")
        plain = plain.combine_chunks() if isinstance(plain, pa.ChunkedArray) else plain
        offsets = np.frombuffer(plain.buffers()[1] or bytes(8), np.int64, len(plain) + 1, plain.offset * 8)
        return Strings(
            offsets - offsets[0], np.frombuffer(plain.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
        )

    @staticmethod
    def of_list(strings: list[str]) -> Strings:
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return Strings(offsets_of(sizes), np.frombuffer(b"".join(encoded), np.uint8))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> str:
        return str(self.data[self.offsets[number] : self.offsets[number + 1]].data, "utf-8")

    def take(self, numbers: Array) -> list[str]:
        data = self.data.data
        bounds = zip(self.offsets[numbers].tolist(), self.offsets[numbers + 1].tolist(), strict=True)
        return [str(data[start:stop], "utf-8") for start, stop in bounds]

    def sizes(self, numbers: Array) -> Array:
        return np.asarray(self.offsets[numbers + 1] - self.offsets[numbers])

    def subset(self, numbers: Array) -> Strings:
        sizes = self.sizes(numbers)
        return Strings(offsets_of(sizes), self.data[concatenated_ranges(self.offsets[numbers], sizes)])

    def part(self, start: int, stop: int) -> Strings:
        return Strings(self.offsets[start : stop + 1], self.data)

    def hashes(self) -> Array:
        return hash_runs(self.data, self.offsets)

    def arrow(self) -> pa.Array:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(np.ascontiguousarray(self.offsets)), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)
