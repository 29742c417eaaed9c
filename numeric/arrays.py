"""Array types, and the few array operations that every layer needs."""

import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

# Integer dot products run fastest on rows that fill whole SIMD registers.
_CODE_ALIGNMENT = 32
_SHORT_WIDTH = 768
_HASHED_BYTES = 100_000
_SCANNED_BYTES = 2_000_000


def lengths(vectors: Array) -> Array:
    """The Euclidean length of each row."""
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def divide(numerator: Array, denominator: Array) -> Array:
    """Elementwise division in which anything over zero is zero."""
    return np.asarray(numerator / np.where(denominator == 0, np.inf, denominator))


def unit(vectors: Array) -> Array:
    """Rows scaled to length 1; a zero row stays zero."""
    return divide(vectors, lengths(vectors)[..., None])


def entropy(shares: Array) -> Array:
    """In bits, along the last axis."""
    return np.asarray(0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def shortened(vectors: Array) -> Array:
    """Long rows made short by adding stretches of them with random signs, which nearly keeps their cosines."""
    if vectors.shape[1] <= _SHORT_WIDTH:
        return vectors
    signs = np.where(mix(np.arange(vectors.shape[1])) & np.uint64(1), np.float32(1), np.float32(-1))
    signed = np.pad(vectors * signs, ((0, 0), (0, -len(signs) % _SHORT_WIDTH)))
    return np.asarray(signed.reshape(len(vectors), -1, _SHORT_WIDTH).sum(axis=1))


def offsets_of(sizes: Array) -> Array:
    """Where each of some consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def concatenated_ranges(starts: Array, sizes: Array) -> Array:
    """`start, start + 1, ...` for each run, end to end."""
    offsets = offsets_of(sizes)
    return np.asarray(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes))


def even_steps(sizes: Array, kept: Array) -> Array:
    """For runs of these sizes, so many places evenly apart, each counted from its run's start; end to end."""
    steps = concatenated_ranges(np.zeros_like(kept), kept)
    return np.asarray(steps * np.repeat(sizes, kept) // np.repeat(kept, kept))


def split_by_weight(weights: Array, most: float) -> list[slice]:
    """Consecutive slices that each weigh about `most`, or hold one heavier item."""
    bins = offsets_of(weights)[:-1] // max(most, 1)
    cuts = [*np.flatnonzero(np.diff(bins, prepend=-1)).tolist(), len(weights)]
    return list(map(slice, cuts, cuts[1:]))


def blocks(size: int, most: int) -> list[slice]:
    """Consecutive slices of at most `most` items that cover `size`."""
    return [slice(start, min(start + most, size)) for start in range(0, size, most)]


def narrowed(values: Array) -> Array:
    """A copy of some integers in the smallest signed type that holds them."""
    return values.astype(np.min_scalar_type(min(int(values.min(initial=0)), -1 - int(values.max(initial=0)))))


def padded(values: Array, size: int, fill: int = 0) -> Array:
    """`values`, extended with `fill` if there are fewer than `size`."""
    return values if len(values) >= size else np.pad(values, (0, size - len(values)), constant_values=fill)


def read_only(values: Array) -> Array:
    """A view like those that mapped files give, so that one compiled loop serves both."""
    view = values.view()
    view.flags.writeable = False
    return view


def count_distinct(ids: Array) -> tuple[Array, Array]:
    """The distinct ids, rising, and how often each occurs; 0 is not counted."""
    size = int(ids.max(initial=0)) + 1
    if 4 * ids.size < size:
        distinct, counts = np.unique(ids, return_counts=True)
        return distinct[distinct > 0].astype(np.int64), counts[distinct > 0]
    totals, flat = np.zeros(size, np.int64), ids.reshape(-1)
    # In steps, because bincount first copies its input into 64 bits.
    for part in blocks(len(flat), max(1 << 19, size)):
        totals += np.bincount(flat[part], minlength=size)
    distinct = np.flatnonzero(totals[1:]) + 1
    return distinct, totals[distinct]


def scattered(ids: Array, values: Array, size: int) -> Array:
    """An array of zeros with these values at these distinct places."""
    dense = np.zeros(size, values.dtype)
    dense[ids] = values
    return dense


def firsts_of_runs(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]]))


def joined(parts: Iterable[Array], dtype: DTypeLike = np.int64) -> Array:
    """Any number of flat arrays, end to end."""
    return np.concatenate([np.zeros(0, dtype), *parts])


def positions_by_id(ids: Array, size: int) -> Array:
    """A table from each id below `size` to its place in `ids`, or -1. Id 0 never has a place."""
    table = np.full(max(size, int(ids.max(initial=0)) + 1), -1, np.int32)
    table[ids] = np.arange(len(ids))
    table[0] = -1
    return table


def mix(values: Array) -> Array:
    """SplitMix64's finaliser: well-spread 64-bit hashes of 64-bit integers."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def fingerprint(amounts: Array, *keys: Array) -> int:
    """A sum that any split of the amounts into signed changes, in any order, leaves the same, modulo 2⁶⁴."""
    hashes = np.zeros(len(amounts), np.uint64)
    for key in keys:
        hashes = mix(hashes + key.astype(np.uint64))
    return int((hashes * amounts.astype(np.uint64)).sum())


def hash_runs(data: Array, offsets: Array) -> Array:
    """A 64-bit hash of each run of bytes, the same on every machine."""
    if offsets[-1] - offsets[0] > 2 * _HASHED_BYTES and len(offsets) > 2:
        half = len(offsets) // 2
        return np.concatenate([hash_runs(data, offsets[: half + 1]), hash_runs(data, offsets[half:])])
    sizes = np.diff(offsets)
    place = np.arange(offsets[0], offsets[-1]) - np.repeat(offsets[:-1], sizes)
    terms = mix(place * 256 + data[offsets[0] : offsets[-1]])
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    return mix(np.diff(sums[offsets - offsets[0]]))


class Codes(NamedTuple):
    """A matrix at one byte a number: row i is `codes[i] * scales[i]`, padded with zero columns."""

    codes: Array
    scales: Array

    @staticmethod
    def empty(rows: int, columns: int) -> "Codes":
        width = -(-columns // _CODE_ALIGNMENT) * _CODE_ALIGNMENT
        return Codes(np.zeros((rows, width), np.int8), np.zeros(rows, np.float32))

    @staticmethod
    def of(matrix: Array) -> "Codes":
        result = Codes.empty(*matrix.shape)
        result.put(slice(None), matrix)
        return result

    def put(self, rows: slice | Array, matrix: Array) -> None:
        scales = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / np.float32(127)
        scaled = divide(matrix, scales[:, None])
        self.codes[rows, : matrix.shape[1]] = np.rint(scaled, out=scaled)
        self.scales[rows] = scales

    def take(self, rows: slice | Array) -> Array:
        return np.asarray(self.codes[rows] * self.scales[rows][..., None])

    def products(self, others: "Codes") -> Array:
        """For each of a few other rows, its inner product with every row here."""
        import numkong

        out = np.empty((len(others.codes), len(self.codes)), np.float32)

        def scan(rows: slice) -> None:
            codes, found, scales = self.codes[rows], out[:, rows], self.scales[rows]
            # With several queries, each block is used by all while it is in the processor's cache.
            for part in blocks(len(codes), 1 + (len(codes) if len(out) == 1 else _SCANNED_BYTES // codes.shape[1])):
                for number, query in enumerate(others.codes):
                    found[number, part] = np.asarray(numkong.dot(codes[part], query)).reshape(-1)
            found *= scales
            found *= others.scales[:, None]

        # The scan waits on memory, which two cores fetch faster than one.
        half = len(self.codes) // 2 if self.codes.nbytes > 4 * _SCANNED_BYTES else 0
        helper = threading.Thread(target=scan, args=[slice(half)])
        if half:
            helper.start()
        scan(slice(half, None))
        if half:
            helper.join()
        return out


class SparseRows(NamedTuple):
    """A matrix in compressed sparse row form."""

    offsets: Array
    columns: Array
    values: Array

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def row_numbers(self) -> Array:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.offsets))

    def take(self, rows: Array) -> "SparseRows":
        sizes = self.offsets[rows + 1] - self.offsets[rows]
        entries = concatenated_ranges(self.offsets[rows], sizes)
        return SparseRows(offsets_of(sizes), self.columns[entries], self.values[entries])

    def part(self, rows: slice) -> "SparseRows":
        """Consecutive rows, without copying their entries."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return SparseRows(offsets - offsets[0], self.columns[entries], self.values[entries])

    def where(self, kept: Array) -> "SparseRows":
        """Only the entries that a mask keeps."""
        entries = np.flatnonzero(kept)
        return SparseRows(np.searchsorted(entries, self.offsets), self.columns.take(entries), self.values.take(entries))

    def plus(self, other: "SparseRows", width: int) -> "SparseRows":
        """The sum of two integer matrices."""
        left = self._replace(values=self.values.astype(np.int64, copy=False))
        return SparseRows.from_scipy(left.to_scipy(width) + other.to_scipy(width))

    def dense(self, width: int) -> Array:
        matrix = np.zeros((self.height, width), self.values.dtype)
        matrix[self.row_numbers(), self.columns] = self.values
        return matrix

    def row_sums(self, terms: Array) -> Array:
        """Sum, row by row, something given for each stored entry."""
        sums = np.zeros(self.height, terms.dtype)
        filled = np.flatnonzero(np.diff(self.offsets))
        sums[filled] = np.add.reduceat(terms, self.offsets[filled]) if len(filled) else 0
        return sums

    def times(self, vector: Array) -> Array:
        """The product with a vector, in steps that stay in the processor's cache."""
        parts = (self.part(rows) for rows in split_by_weight(np.diff(self.offsets), 200_000))
        sums = [
            part.row_sums(np.multiply(vector.take(part.columns), part.values, dtype=vector.dtype)) for part in parts
        ]
        return np.concatenate([vector[:0], *sums])

    def to_scipy(self, width: int) -> Any:
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(self.height, width))

    @staticmethod
    def from_scipy(matrix: Any) -> "SparseRows":
        return SparseRows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)

    @staticmethod
    def from_dense(matrix: Array) -> "SparseRows":
        rows, columns = np.nonzero(matrix)
        sizes = np.bincount(rows, minlength=len(matrix))
        return SparseRows(offsets_of(sizes), columns.astype(np.int32), matrix[rows, columns])

    @staticmethod
    def stack(parts: "list[SparseRows]") -> "SparseRows":
        sizes = np.concatenate([np.zeros(0, np.int64), *(np.diff(part.offsets) for part in parts)])
        columns = np.concatenate([np.zeros(0, np.int32), *(part.columns for part in parts)])
        values = np.concatenate([np.zeros(0, np.int8), *(part.values for part in parts)])
        return SparseRows(offsets_of(sizes), columns, values)
