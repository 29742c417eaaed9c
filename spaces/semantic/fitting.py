"""Fitting the semantic basis, and folding rows into it."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from lexspace.numeric import algebra, alignment
from lexspace.numeric.arrays import Array, Codes, SparseRows, mix, split_by_weight, unit
from lexspace.numeric.workers import Kept
from lexspace.spaces import ternary
from lexspace.spaces.base import Fitted
from lexspace.spaces.job import Job
from lexspace.spaces.pmi import Contexts, context_rates
from lexspace.spaces.semantic.lending import Lenders, context_grams
from lexspace.store.rows import Rows, VectorRows
from lexspace.store.spaces import Space

_FITTED_ROWS = 25_000
_CENTRED_ROWS = 20_000
_CONTEXTS = 100_000
_ADJACENT_CONTEXTS = 10_000
_WINDOW_SMOOTHING, _ADJACENT_SMOOTHING = 0.95, 0.45
_ADJACENT_WEIGHT = 1.1
_PMI_BONUS = 0.3
_SINGULAR_POWER = 0.42
_PASSES = 2
_EXTRA_DIRECTIONS = 32
_NONZEROS = 8
_BAND_ENTRIES = 6_000_000
_FINISHED_ROWS = 16_000


# Words' ids, with a vector for each.
_Block = tuple[Array, Array]


def _contexts(job: Job, ids: Array) -> Contexts:
    """Rates are shares of a whole row, in which the window outweighs each adjacent side."""
    counts = job.lexicon.counts[ids]
    weights = job.text.settings.distance_weights()
    side = weights[0] / (2 * weights.sum() + 2 * weights[0])
    adjacent = context_rates(counts[:_ADJACENT_CONTEXTS], _ADJACENT_SMOOTHING) * side
    rates = np.concatenate([context_rates(counts, _WINDOW_SMOOTHING) * (1 - 2 * side), adjacent, adjacent])
    return Contexts(ids, len(adjacent), rates.astype(np.float32))


def _weighted(pmi: SparseRows, contexts: Contexts) -> SparseRows:
    """(PMI + bonus)^1.25, and a little more for adjacent words."""
    values = pmi.values
    values += np.float32(_PMI_BONUS)
    values *= np.sqrt(np.sqrt(values))
    np.multiply(values, np.float32(_ADJACENT_WEIGHT), out=values, where=pmi.columns >= len(contexts.ids))
    return pmi


def _centred(directions: Array, centre: Array) -> Array:
    return unit(directions - centre * directions.any(axis=1, keepdims=True))


def index_vectors(space: Space, hashes: Array) -> SparseRows:
    keys = ternary.seeded(hashes, space.settings["seed"])
    return ternary.index_vectors(keys, space.dimensions + _EXTRA_DIRECTIONS, _NONZEROS)


def _start(job: Job, contexts: Contexts) -> Codes:
    """Every column's index vector."""
    hashes = job.lexicon.hashes[contexts.ids]
    left = mix(hashes[: contexts.adjacent])
    vectors = index_vectors(job.space, np.concatenate([hashes, left, mix(left)]))
    start = Codes.empty(vectors.height, job.space.dimensions + _EXTRA_DIRECTIONS)
    start.codes[vectors.row_numbers(), vectors.columns] = vectors.values
    start.scales.fill(1)
    return start


def _bands(job: Job, contexts: Contexts, ids: Array) -> list[algebra.Band]:
    """The weighted matrix. Bands among the fitted rows come first, and have a transpose."""
    workers = job.workers

    def keep(block: slice, pmi: SparseRows) -> tuple[slice, int, Kept[SparseRows]]:
        return block, len(pmi.values), workers.keep(_weighted(pmi, contexts), pmi)

    def joined(group: list[tuple[slice, int, Kept[SparseRows]]]) -> algebra.Band:
        span = slice(group[0][0].start, group[-1][0].stop)
        matrix = SparseRows.stack([group.pop(0)[2].get() for _ in range(len(group))])
        transpose = algebra.transposed(matrix, len(contexts.rates))
        return algebra.Band(span, workers.keep(matrix, matrix), workers.keep(transpose, transpose))

    parts = list(contexts.associate(job, ids, keep))
    rest = [algebra.Band(span, kept, None) for span, _, kept in parts if span.start >= _FITTED_ROWS]
    sizes = np.array([size for _, size, _ in parts[: len(parts) - len(rest)]])
    groups = [parts[group] for group in split_by_weight(sizes, _BAND_ENTRIES)]
    del parts
    return [*workers.map(joined, groups), *rest]


def fit(job: Job) -> Fitted:
    space, workers = job.space, job.workers
    ids = job.vocabulary()
    ids = ids[job.lexicon.by_frequency(ids)]
    contexts = _contexts(job, ids[:_CONTEXTS])
    bands = _bands(job, contexts, ids)
    basis = Codes.empty(0, space.dimensions)
    if bands:
        fitted = [band for band in bands if band.transpose]
        basis = algebra.svd_basis(fitted, _start(job, contexts), space.dimensions, _PASSES, _SINGULAR_POWER, workers)
        del fitted
    bands = [band._replace(transpose=None) for band in bands]
    total = np.zeros(basis.codes.shape[1])
    folded = []
    products = workers.map(lambda band: unit(algebra.product(band.matrix.get(), basis)), bands)
    for band, directions in zip(bands, products, strict=True):
        total += directions[: max(0, _CENTRED_ROWS - band.rows.start)].sum(axis=0, dtype=np.float64)
        folded.append((band.rows, workers.keep(directions, [directions])))
    del bands
    # The mean of a handful of words is no common direction, so it is shrunk.
    centre = (total / (min(len(ids), _CENTRED_ROWS) + 1)).astype(np.float32)
    arrays = {"contexts": contexts.ids, "rates": contexts.rates, **basis._asdict(), "centre": centre}
    return _aligned(job, arrays, _first_vectors(job, ids, folded, centre))


def _aligned(job: Job, basis: dict[str, Array], found: Iterator[_Block]) -> Fitted:
    """The basis keeps the SVD's own axes. The rotation comes last, so that it adds no rounding of its own."""
    before = job.space.rows
    if isinstance(before, VectorRows) and (first := next(found, None)):
        ids, new = (part[: alignment.ANCHORS] for part in first)
        slots, old = before.slots(ids), np.zeros_like(new)
        old[slots >= 0] = before.vectors(slots[slots >= 0])
        if (turn := job.rotation(ids, new, old)) is not None:
            basis["rotation"] = turn
        found = chain([first], found)
    rotation = basis.get("rotation")
    return Fitted(basis, job.workers.map(lambda b: VectorRows.of_units(b[0], alignment.turned(b[1], rotation)), found))


def _first_vectors(job: Job, ids: Array, folded: list[tuple[slice, Kept[Array]]], centre: Array) -> Iterator[_Block]:
    lending = ids[:_CONTEXTS]
    vectors = Codes.empty(len(lending), len(centre))

    def lend(item: tuple[slice, Kept[Array]]) -> None:
        if item[0].start < len(lending):
            vectors.put(item[0], _centred(item[1].get()[: len(lending) - item[0].start], centre))

    job.workers.run(lend, folded)
    grams = context_grams(job.space, lending, job.lexicon, job.prepared)
    lenders = Lenders(grams, lending, job.lexicon.counts[lending], np.arange(len(lending)), vectors)
    parts = _regrouped((ids[span], kept.get()) for span, kept in folded)
    return job.workers.map(lambda block: (block[0], _spelt(job, lenders, block[0], _centred(block[1], centre))), parts)


def _placed(job: Job, ids: Array) -> Iterator[_Block]:
    """Rows folded into the held basis, centred and turned, before spelling."""
    held = job.space.basis
    contexts = Contexts(held["contexts"], (len(held["rates"]) - len(held["contexts"])) // 2, held["rates"])

    def finish(block: slice, pmi: SparseRows) -> _Block:
        directions = unit(algebra.product(_weighted(pmi, contexts), Codes(held["codes"], held["scales"])))
        return ids[block], alignment.turned(_centred(directions, held["centre"]), held.get("rotation"))

    return contexts.associate(job, ids, finish)


def rows(job: Job, ids: Array) -> Iterator[Rows]:
    if not job.lexicon.spellings.sizes(ids).any():
        # What stands in for a phrase or a sense has no spelling.
        width = job.space.dimensions
        return (VectorRows.of_units(own, unit(vectors[:, :width])) for own, vectors in _placed(job, ids))
    lenders = Lenders.of(job.space, job.lexicon, job.prepared)
    return job.workers.map(
        lambda block: VectorRows.of_units(block[0], _spelt(job, lenders, *block)), _regrouped(_placed(job, ids))
    )


def _spelt(job: Job, lenders: Lenders, ids: Array, vectors: Array) -> Array:
    """Unit vectors, with what their spelling adds."""
    if weight := job.space.settings["spelling"]:
        vectors += weight * lenders.directions(job.lexicon.words(ids), lenders.own_slots(ids), vectors)
    return unit(vectors[:, : job.space.dimensions])


def _regrouped(parts: Iterable[_Block]) -> Iterator[_Block]:
    """Larger blocks, in which words share the work on their common n-grams."""
    held: list[_Block] = []
    for part in parts:
        held.append(part)
        if sum(len(ids) for ids, _ in held) >= _FINISHED_ROWS:
            yield np.concatenate([ids for ids, _ in held]), np.concatenate([vectors for _, vectors in held])
            held = []
    if held:
        yield np.concatenate([ids for ids, _ in held]), np.concatenate([vectors for _, vectors in held])
