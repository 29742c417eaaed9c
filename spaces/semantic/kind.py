"""The `semantic` kind: PPMI rows under a truncated SVD, with a little from spelling."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import require_range
from lexspace.numeric import algebra, alignment
from lexspace.numeric.arrays import Array, Codes, SparseRows, mix, positions_by_id, split_by_weight, unit
from lexspace.numeric.workers import Kept
from lexspace.spaces import ternary
from lexspace.spaces.base import Design, Fit, Job, Kind, options_of
from lexspace.spaces.pmi import Contexts, context_rates
from lexspace.spaces.semantic.lending import Lenders
from lexspace.spaces.windows import distance_weights
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import TokenRule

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


@dataclass
class Options:
    dimensions: int = 384
    seed: int = 0
    spelling: float = 0.28


def _contexts(job: Job, ids: Array) -> Contexts:
    """Rates are shares of a whole row, in which the window outweighs each adjacent side."""
    counts = job.lexicon.counts[ids]
    weights = distance_weights(job.settings)
    side = weights[0] / (2 * weights.sum() + 2 * weights[0])
    adjacent = context_rates(counts[:_ADJACENT_CONTEXTS], _ADJACENT_SMOOTHING) * side
    rates = np.concatenate([context_rates(counts, _WINDOW_SMOOTHING) * (1 - 2 * side), adjacent, adjacent])
    return Contexts(ids, len(adjacent), rates.astype(np.float32))


def _held_contexts(held: Held) -> Contexts:
    ids, rates = held.arrays["contexts"], held.arrays["rates"]
    return Contexts(ids, (len(rates) - len(ids)) // 2, rates)


def _weighted(pmi: SparseRows, contexts: Contexts) -> SparseRows:
    """(PMI + bonus)^1.25, and a little more for adjacent words."""
    values = pmi.values
    values += np.float32(_PMI_BONUS)
    values *= np.sqrt(np.sqrt(values))
    np.multiply(values, np.float32(_ADJACENT_WEIGHT), out=values, where=pmi.columns >= len(contexts.ids))
    return pmi


def _centred(directions: Array, centre: Array) -> Array:
    return unit(directions - centre * directions.any(axis=1, keepdims=True))


def held_lenders(held: Held, lexicon: Lexicon) -> tuple[Lenders, Array]:
    """The basis's context words as lenders of their stored vectors, and each word id's slot among them."""
    ids = held.arrays["contexts"]
    slots = held.rows.slots(ids)
    ids, slots = ids[slots >= 0], slots[slots >= 0]
    own = np.full(len(lexicon), -1, np.int32)
    own[ids] = slots
    vectors = held.rows.codes() if len(ids) else Codes.empty(0, held.space.dimensions)
    return Lenders(lexicon.words(ids), np.maximum(lexicon.counts[ids], 1), slots, vectors), own


def guess(held: Held, lexicon: Lexicon, word: str) -> Array:
    """A vector from spelling alone. With no guide every n-gram counts alike; their mean then guides a second pass."""
    lenders, _ = held_lenders(held, lexicon)
    vector = np.zeros((1, held.rows.codes().codes.shape[1]), np.float32)
    for _ in range(2):
        vector = lenders.directions([word], np.array([-1]), vector)
    return vector[0, : held.space.dimensions]


class Semantic(Kind):
    shape = "dense"
    upkeep = "folded"

    def design(self, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Held]) -> Design:
        chosen = options_of("semantic", Options, options)
        require_range("--dimensions", chosen.dimensions, 1, limits.DENSE_DIMENSIONS)
        require_range("--spelling", chosen.spelling, 0, 10)
        return Design(chosen.dimensions, asdict(chosen))

    def index_vectors(self, job: Job, ids: Array) -> SparseRows:
        return self._ternary(job, job.lexicon.hashes(ids))

    def _ternary(self, job: Job, hashes: Array) -> SparseRows:
        space = job.held.space
        keys = ternary.seeded(hashes, space.settings["seed"])
        return ternary.index_vectors(keys, space.dimensions + _EXTRA_DIRECTIONS, _NONZEROS)

    def _start(self, job: Job, contexts: Contexts) -> Codes:
        """Every column's index vector."""
        hashes = job.lexicon.hashes(contexts.ids)
        left = mix(hashes[: contexts.adjacent])
        vectors = self._ternary(job, np.concatenate([hashes, left, mix(left)]))
        start = Codes.empty(vectors.height, job.held.space.dimensions + _EXTRA_DIRECTIONS)
        start.codes[vectors.row_numbers(), vectors.columns] = vectors.values
        start.scales.fill(1)
        return start

    def _bands(self, job: Job, contexts: Contexts, ids: Array) -> list[algebra.Band]:
        """The weighted matrix. Bands among the fitted rows come first, and have a transpose."""
        workers = job.workers

        def keep(block: slice, pmi: SparseRows) -> tuple[slice, int, Kept[SparseRows]]:
            return block, len(pmi.values), workers.keep(_weighted(pmi, contexts), pmi)

        def joined(group: list[tuple[slice, int, Kept[SparseRows]]]) -> algebra.Band:
            rows = slice(group[0][0].start, group[-1][0].stop)
            matrix = SparseRows.stack([group.pop(0)[2].get() for _ in range(len(group))])
            transpose = algebra.transposed(matrix, len(contexts.rates))
            return algebra.Band(rows, workers.keep(matrix, matrix), workers.keep(transpose, transpose))

        parts = list(contexts.associate(job, ids, 0, keep))
        rest = [algebra.Band(rows, kept, None) for rows, _, kept in parts if rows.start >= _FITTED_ROWS]
        sizes = np.array([size for _, size, _ in parts[: len(parts) - len(rest)]])
        groups = [parts[group] for group in split_by_weight(sizes, _BAND_ENTRIES)]
        del parts
        return [*workers.map(joined, groups), *rest]

    def fit(self, job: Job) -> Fit:
        space, workers = job.held.space, job.workers
        ids = job.vocabulary()
        ids = ids[job.lexicon.by_frequency(ids)]
        contexts = _contexts(job, ids[:_CONTEXTS])
        bands = self._bands(job, contexts, ids)
        basis = Codes.empty(0, space.dimensions)
        if bands:
            fitted = [band for band in bands if band.transpose]
            basis = algebra.svd_basis(
                fitted, self._start(job, contexts), space.dimensions, _PASSES, _SINGULAR_POWER, workers
            )
            del fitted
        bands = [band._replace(transpose=None) for band in bands]
        total = np.zeros(basis.codes.shape[1])
        folded = []
        for band, directions in zip(
            bands,
            workers.map(lambda band: unit(algebra.product(band.matrix.get(), basis)), bands),
            strict=True,
        ):
            total += directions[: max(0, _CENTRED_ROWS - band.rows.start)].sum(axis=0, dtype=np.float64)
            folded.append((band.rows, workers.keep(directions, [directions])))
        del bands
        # The mean of a handful of words is no common direction, so it is shrunk.
        centre = (total / (min(len(ids), _CENTRED_ROWS) + 1)).astype(np.float32)
        arrays = {"contexts": contexts.ids, "rates": contexts.rates, **basis._asdict(), "centre": centre}
        return self._aligned(job, arrays, self._first_vectors(job, ids, folded, centre))

    def _aligned(self, job: Job, arrays: dict[str, Array], found: Iterator[tuple[Array, Array]]) -> Fit:
        """The basis keeps the SVD's own axes. The rotation comes last, so that it adds no rounding of its own."""
        before = job.held.rows
        if len(before) and (first := next(found, None)):
            slots = before.slots(first[0][: alignment.ANCHORS])
            if (known := np.flatnonzero(slots >= 0)).size:
                shares = job.lexicon.shares(first[0][known])
                arrays["rotation"] = alignment.procrustes(first[1][known], before.vectors(slots[known]), shares)
            found = chain([first], found)
        rotation = arrays.get("rotation")
        return Fit(arrays, job.workers.map(lambda b: Rows.of_units(b[0], alignment.turned(b[1], rotation)), found))

    def _first_vectors(
        self, job: Job, ids: Array, folded: list[tuple[slice, Kept[Array]]], centre: Array
    ) -> Iterator[tuple[Array, Array]]:
        lending = ids[:_CONTEXTS]
        vectors = Codes.empty(len(lending), len(centre))

        def lend(item: tuple[slice, Kept[Array]]) -> None:
            if item[0].start < len(lending):
                vectors.put(item[0], _centred(item[1].get()[: len(lending) - item[0].start], centre))

        job.workers.run(lend, folded)
        lenders = Lenders(job.lexicon.words(lending), job.lexicon.counts[lending], np.arange(len(lending)), vectors)
        spelt = partial(self._spelt, job, lenders, positions_by_id(lending, len(job.lexicon)))
        parts = _regrouped((ids[rows], kept.get()) for rows, kept in folded)
        return job.workers.map(lambda block: (block[0], spelt(block[0], _centred(block[1], centre))), parts)

    def _directions(self, job: Job, ids: Array) -> Iterator[tuple[Array, Array]]:
        """Blocks of ids with their rows folded into the held basis, before centring and spelling."""
        contexts, basis = _held_contexts(job.held), Codes(job.held.arrays["codes"], job.held.arrays["scales"])
        return contexts.associate(
            job,
            ids,
            0,
            lambda block, pmi: (ids[block], unit(algebra.product(_weighted(pmi, contexts), basis))),
        )

    def _placed(self, job: Job, directions: Array) -> Array:
        return alignment.turned(_centred(directions, job.held.arrays["centre"]), job.held.arrays.get("rotation"))

    def usage(self, job: Job, ids: Array) -> Array:
        return np.concatenate([self._placed(job, directions) for _, directions in self._directions(job, ids)])

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        spelt = partial(self._spelt, job, *held_lenders(job.held, job.lexicon))
        return job.workers.map(
            lambda block: Rows.of_units(block[0], spelt(block[0], self._placed(job, block[1]))),
            _regrouped(self._directions(job, ids)),
        )

    def _spelt(self, job: Job, lenders: Lenders, own_slots: Array, ids: Array, vectors: Array) -> Array:
        """Unit vectors, with what their spelling adds."""
        space = job.held.space
        if space.settings["spelling"]:
            vectors += space.settings["spelling"] * lenders.directions(job.lexicon.words(ids), own_slots[ids], vectors)
        return unit(vectors[:, : space.dimensions])


def _regrouped(parts: Iterable[tuple[Array, Array]]) -> Iterator[tuple[Array, Array]]:
    """Larger blocks, in which words share the work on their common n-grams."""
    held: list[tuple[Array, Array]] = []
    for part in parts:
        held.append(part)
        if sum(len(ids) for ids, _ in held) >= _FINISHED_ROWS:
            yield np.concatenate([ids for ids, _ in held]), np.concatenate([rows for _, rows in held])
            held = []
    if held:
        yield np.concatenate([ids for ids, _ in held]), np.concatenate([rows for _, rows in held])
