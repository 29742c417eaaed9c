"""The compiled loops. They release the GIL, and write into arrays that their callers allocate.

All are in one file because numba's cache does not notice a change to a helper in another.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from lexspace.numeric.arrays import Array

F = TypeVar("F", bound=Callable[..., object])

# This many rows of the dense operand stay in the processor's cache while the sparse rows pass over them.
_CACHED_BYTES = 1 << 20
# How many occurrences ahead the text is fetched from memory.
_AHEAD = 12


def _compiled(function: F) -> F:
    options = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Neither the install nor a home folder can be written, so each process compiles for itself.
        return cast(F, numba.njit(**options)(function))


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, number = (
            builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t),
            cgutils.int32_t,
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])

    return numba.void(array, numba.int64), generate


@_compiled
def _drain(touched: Array, sums: Array, counts: Array, at: int, columns: Array, out: Array, out_counts: Array) -> int:
    """Move the non-zero sums, in column order, to the output from `at`. Column 0 is a bin for the unwanted."""
    sums[0] = 0
    place = np.uint64(at)
    for group in range(len(touched)):
        bits = touched[group]
        if not bits:
            continue
        touched[group] = 0
        while bits:
            column = np.uint64(group * 64) + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            columns[place] = column
            out[place] = total = sums[column]
            sums[column] = 0
            if len(counts):
                out_counts[place] = counts[column]
                counts[column] = 0
            place += np.uint64(total != 0)
    return np.int64(place)  # type: ignore[return-value]


@_compiled
def sum_windows(
    windows: tuple[Array, Array, Array, Array],
    ceilings: Array,
    weights: Array,
    adjacent: int,
    scratch: tuple[Array, Array, Array],
    out: tuple[Array, Array, Array, Array],
) -> None:
    """For each row, add up `weights[distance - 1]` by column, over the columns up to the row's ceiling.

    Row r's word stands in `tokens` at `places[starts[r]:starts[r + 1]]`; a token in column 0 ends the window.
    The first `adjacent` columns are also counted apart where they stand next to the word: after the
    ceiling come those on the left, and then those on the right.
    """
    tokens, column_of, starts, places = windows
    touched, sums, counts = scratch
    offsets, columns, out_sums, out_counts = out
    window, one = len(weights), np.uint64(1)
    # One occurrence's contexts: first gathered without a branch on each, then added.
    found, amounts = np.empty(2 * window + 3, np.uint32), np.empty(2 * window + 3, np.int64)
    for row in range(len(ceilings)):
        ceiling = ceilings[row]
        used = touched[: (ceiling + 2 * adjacent) // 64 + 1]
        crowded = (starts[row + 1] - starts[row]) * window > 64 * len(used)
        for occurrence in range(starts[row], starts[row + 1]):
            ahead = places[np.uint64(min(occurrence + _AHEAD, len(places) - 1))]
            _prefetch(tokens, ahead - window)
            _prefetch(tokens, ahead + window)
            place, size = places[np.uint64(occurrence)], np.uint64(0)
            for side in range(2):
                step = 2 * side - 1
                for distance in range(window):
                    context = column_of[np.uint32(tokens[np.uint64(place + step * (distance + 1))])]
                    if context == 0:
                        break
                    found[size], amounts[size] = context, weights[distance]
                    size += np.uint64(context <= ceiling)
                context = column_of[np.uint32(tokens[np.uint64(place + step)])]
                found[size], amounts[size] = ceiling + side * adjacent + context, weights[0]
                size += np.uint64((context > 0) & (context <= adjacent))
            for item in range(size):
                column = found[item]
                sums[column] += amounts[item]
                if len(counts):
                    counts[column] += 1
                if not crowded:
                    touched[column >> np.uint64(6)] |= one << (column & np.uint64(63))
        if crowded:
            for group in range(len(used)):
                used[group] = ~np.uint64(0)
        offsets[row + 1] = _drain(used, sums, counts, offsets[row], columns, out_sums, out_counts)


@_compiled
def sum_index_vectors(
    windows: tuple[Array, Array, Array, Array],
    vectors: tuple[Array, Array, Array],
    permutations: Array,
    scratch: tuple[Array, Array, Array],
    out: tuple[Array, Array, Array, Array],
) -> None:
    """For each row, add up its neighbours' index vectors, each moved by `permutations[side, distance - 1]`."""
    tokens, column_of, starts, places = windows
    firsts, dimensions, signs = vectors
    touched, sums, counts = scratch
    offsets, columns, out_sums, out_counts = out
    for row in range(len(offsets) - 1):
        for occurrence in range(starts[row], starts[row + 1]):
            _prefetch(tokens, places[min(occurrence + _AHEAD, len(places) - 1)])
            for side in range(2):
                for distance in range(permutations.shape[1]):
                    word = tokens[np.uint64(places[occurrence] + (2 * side - 1) * (distance + 1))]
                    context = np.uint64(column_of[np.uint32(word)])
                    if context == 0:
                        break
                    for entry in range(np.uint64(firsts[context]), np.uint64(firsts[context + np.uint64(1)])):
                        column = np.uint64(permutations[side, distance, np.uint32(dimensions[entry])] + 1)
                        sums[column] += signs[entry]
                        touched[column >> np.uint64(6)] |= np.uint64(1) << (column & np.uint64(63))
        offsets[row + 1] = _drain(touched, sums, counts, offsets[row], columns, out_sums, out_counts)


@_compiled
def sum_context_vectors(
    text: tuple[Array, Array],
    hits: tuple[Array, Array, Array, Array],
    weights: Array,
    vectors: tuple[Array, Array],
    out: Array,
) -> None:
    """For each row, add up the vectors of the words around its hits, by `weights[distance - 1]`.

    Row r has the hits from `starts[r]` up to `stops[r]`. A word with no vector has the row -1 in `row_of`.
    """
    (tokens, row_of), (starts, stops, firsts, lasts), (codes, scales) = text, hits, vectors
    for row in range(len(out)):
        _prefetch(tokens, firsts[starts[min(row + _AHEAD, len(out) - 1)]])
        for hit in range(starts[row], stops[row]):
            for side in range(2):
                place, step = lasts[hit] if side else firsts[hit], 2 * side - 1
                for distance in range(len(weights)):
                    word = tokens[place + step * (distance + 1)]
                    if word == 0:
                        break
                    context = row_of[word]
                    if context >= 0 and word != tokens[place]:
                        weight = weights[distance] * scales[context]
                        for j in range(out.shape[1]):
                            out[row, j] += weight * codes[context, j]


@_compiled
def add_product(matrix: tuple[Array, Array, Array], codes: Array, scales: Array, cursors: Array, out: Array) -> None:
    """`out += matrix @ (codes * scales[:, None])`. `cursors` start as the matrix's row offsets."""
    offsets, columns, values = matrix
    width = out.shape[1]
    stride = _CACHED_BYTES // width
    for limit in range(stride, len(codes) + stride, stride):
        for row in range(len(out)):
            at, end = cursors[row], offsets[row + 1]
            while at + 4 <= end and columns[at + 3] < limit:
                a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
                wa, wb = values[at] * scales[a], values[at + 1] * scales[b]
                wc, wd = values[at + 2] * scales[c], values[at + 3] * scales[d]
                for j in range(width):
                    out[row, j] += wa * codes[a, j] + wb * codes[b, j] + wc * codes[c, j] + wd * codes[d, j]
                at += 4
            while at < end and limit >= len(codes):
                a = columns[at]
                wa = values[at] * scales[a]
                for j in range(width):
                    out[row, j] += wa * codes[a, j]
                at += 1
            cursors[row] = at


@_compiled
def add_gram_means(
    holders: tuple[Array, Array, Array],
    users: tuple[Array, Array, Array],
    lenders: tuple[Array, Array],
    guides: Array,
    total: Array,
    out: Array,
) -> None:
    """Add to each user of an n-gram the weighted mean of its other holders, as far as it agrees with its guide.

    Row g of `holders` lists lenders with weights. Row g of `users` lists rows of `out`, each with its own
    number as a lender, or -1.
    """
    codes, scales = lenders
    width = out.shape[1]
    for gram in range(len(users[0]) - 1):
        first, last = holders[0][gram], holders[0][gram + 1]
        for j in range(width):
            total[j] = 0
        mass = np.float32(0)
        for entry in range(first, last):
            lender = holders[1][entry]
            mass += holders[2][lender]
            weight = holders[2][lender] * scales[lender]
            for j in range(width):
                total[j] += weight * codes[lender, j]
        support = np.float32(max(last - first - 1, 1) ** 0.2)
        for entry in range(users[0][gram], users[0][gram + 1]):
            row = users[1][entry]
            own = users[2][row]
            others = last - first - (own >= 0)
            if others > 0:
                own_weight = holders[2][own] if own >= 0 else np.float32(0)
                own_scale = own_weight * scales[own]
                along, square = np.float32(0), np.float32(1e-12)
                for j in range(width):
                    value = total[j] - own_scale * codes[own, j]
                    along += value * guides[row, j]
                    square += value * value
                trust = max(along / np.sqrt(square), 0.0) + 0.02
                weight = np.float32(trust * support / (mass - own_weight))
                for j in range(width):
                    out[row, j] += weight * (total[j] - own_scale * codes[own, j])


@_compiled
def manhattan(targets: Array, candidates: Array, out: Array) -> None:
    for column in range(len(candidates)):
        for row in range(len(targets)):
            distance = np.float32(0)
            for j in range(targets.shape[1]):
                distance += abs(targets[row, j] - candidates[column, j])
            out[row, column] = distance
