"""The `density` kind: a word is a mixture of pure states, one for each of its strongest contexts.

A context's state is its semantic vector, leaning towards the word's own. The operator is FᵀF for a factor F
with a few rows, so it is positive semidefinite, and its trace is 1.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import InputError, require_range
from lexspace.numeric import alignment
from lexspace.numeric.arrays import Array, Codes, SparseRows, blocks, divide, entropy, lengths, unit
from lexspace.spaces.base import Design, Fit, Job, Kind, options_of
from lexspace.spaces.pmi import Contexts, context_rates
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import TokenRule
from lexspace.store.spaces import DEFAULT_SPACE

_DIMENSIONS = 256
_CONTEXTS = 100_000
_MIXED_CONTEXTS = 64
_SMOOTHING = 0.55
_FREQUENCY_POWER = 0.4
_DAMPING = 1e-4
_LEAN = 0.6
_EXTRA_DIRECTIONS = 4
_BATCH_NUMBERS = 250_000


@dataclass
class Options:
    dimensions: int | None = None
    rank: int = 10
    source: str | None = None


def _strongest(pmi: SparseRows, rates: Array) -> tuple[Array, Array]:
    """Each row's heaviest columns, heaviest first, and their weights: PMI³ times a power of P(context | word),
    damped for the commonest contexts.
    """
    sizes = np.diff(pmi.offsets)
    width = max(int(sizes.max(initial=0)), _MIXED_CONTEXTS)
    logs = np.float32(_FREQUENCY_POWER) * np.log(rates) + np.log(_DAMPING / (_DAMPING + rates))
    weights = (
        np.square(pmi.values) * pmi.values * np.exp(np.float32(_FREQUENCY_POWER) * pmi.values + logs.take(pmi.columns))
    )
    # A positive float's bits sort as it does, so one integer sort ranks the weights and carries their columns.
    keys = np.zeros((pmi.height, width), np.int64)
    keys[np.arange(width) < sizes[:, None]] = weights.view(np.int32).astype(np.int64) << 32 | pmi.columns
    keys.partition(width - _MIXED_CONTEXTS, axis=1)
    top = np.sort(keys[:, -_MIXED_CONTEXTS:], axis=1)[:, ::-1]
    return top.astype(np.int32), (top >> 32).astype(np.int32).view(np.float32)


def _leading(states: Array, rank: int) -> Array:
    """For each stack of weighted states X, the `rank` rows F for which FᵀF is nearest to XᵀX."""
    size = states.shape[1]
    if size > rank + _EXTRA_DIRECTIONS:
        # One step of subspace iteration, from sums of the states taken in turn.
        buckets = (np.arange(size) % (rank + _EXTRA_DIRECTIONS) == np.arange(rank + _EXTRA_DIRECTIONS)[:, None]).astype(
            np.float32
        )
        states = np.linalg.qr(states @ (buckets @ states).mT)[0].mT @ states
    axes = np.linalg.eigh(states @ states.mT)[1][..., : -rank - 1 : -1]
    return np.asarray(np.ascontiguousarray(axes.mT) @ states)


def _operators(ids: Array, contexts: tuple[Array, Array], states: Codes, own: Array, rank: int) -> Rows:
    columns, weights = contexts
    stack = states.take(columns)
    stack += np.float32(_LEAN) * own[:, None]
    stack *= divide(np.sqrt(weights), lengths(stack))[..., None]
    factors = _leading(stack, rank)
    # A word with no context at all is the pure state of its own vector, or else of the first axis.
    idle = ~factors.any(axis=(1, 2))
    factors[idle, 0] = own[idle] + ~own[idle].any(axis=1, keepdims=True) * (np.arange(own.shape[1]) == 0)
    factors *= np.where(factors @ own[..., None] < 0, np.float32(-1), np.float32(1))
    codes = Codes.of(factors.reshape(-1, factors.shape[2]))
    stored = codes.take(slice(None)).reshape(factors.shape)
    gram = stored @ stored.mT
    traces = np.einsum("wii->w", gram)
    gram /= traces[:, None, None]
    measures = np.stack([entropy(np.einsum("wii->wi", gram)), np.square(gram).sum(axis=(1, 2))], axis=1)
    scales = codes.scales.reshape(len(ids), rank) / np.sqrt(traces)[:, None]
    return Rows(
        ids,
        {
            "codes": codes.codes.reshape(factors.shape),
            "scales": scales,
            "measures": measures.astype(np.float32),
        },
    )


class Density(Kind):
    shape = "factor"
    upkeep = "folded"

    def design(self, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Held]) -> Design:
        chosen = options_of("density", Options, options)
        semantic = [name for name, held in spaces.items() if held.space.kind == "semantic"]
        source = chosen.source or (DEFAULT_SPACE if DEFAULT_SPACE in semantic else next(iter(semantic), None))
        if source is None or source not in semantic:
            raise InputError(
                f"A density space is built on a semantic one, named by --source. "
                f"The index has: {', '.join(semantic) or 'none'}."
            )
        base = spaces[source].space
        dimensions = min(_DIMENSIONS, base.dimensions) if chosen.dimensions is None else chosen.dimensions
        require_range("--dimensions", dimensions, 2, base.dimensions)
        require_range("--rank", chosen.rank, 1, min(limits.DENSITY_RANK, _MIXED_CONTEXTS))
        return Design(dimensions, asdict(replace(chosen, source=source)), base.min_count)

    def _directions(self, job: Job, ids: Array, rotation: Array | None) -> Array:
        """The source's vectors along its strongest axes, padded as codes are; zeros for a word that has none."""
        source, dimensions = job.other(job.held.space.settings["source"]), job.held.space.dimensions
        slots = source.rows.slots(ids)
        vectors = np.zeros((len(ids), Codes.empty(0, dimensions).codes.shape[1]), np.float32)
        if len(source.rows):
            found, turn = source.rows.vectors(slots[slots >= 0]), source.arrays.get("rotation")
            vectors[slots >= 0, :dimensions] = found[:, :dimensions] if turn is None else found @ turn[:dimensions].T
        return unit(alignment.turned(vectors, rotation))

    def _rotation(self, job: Job, contexts: Array) -> Array | None:
        """What turns the contexts' new states towards those that they had."""
        before, dimensions = job.held.arrays, job.held.space.dimensions
        if not len(job.held.rows):
            return None
        ids, _, places = np.intersect1d(contexts[: alignment.ANCHORS], before["contexts"], return_indices=True)
        old = Codes(before["codes"], before["scales"]).take(places)[:, :dimensions]
        new = self._directions(job, ids, None)[:, :dimensions]
        return alignment.procrustes(new, old, job.lexicon.shares(ids)) if len(ids) else None

    def fit(self, job: Job) -> Fit:
        ids = job.vocabulary()
        known = ids[job.other(job.held.space.settings["source"]).rows.slots(ids) >= 0]
        contexts = known[job.lexicon.by_frequency(known)][:_CONTEXTS]
        rotation = self._rotation(job, contexts)
        # One more state, of zeros, so that even a space without contexts has one to point at.
        states = Codes.empty(len(contexts) + 1, job.held.space.dimensions)
        job.workers.run(
            lambda rows: states.put(rows, self._directions(job, contexts[rows], rotation)), blocks(len(contexts), 4096)
        )
        rates = context_rates(job.lexicon.counts[contexts], _SMOOTHING).astype(np.float32)
        arrays = {"contexts": contexts, "rates": rates, **states._asdict()}
        if rotation is not None:
            arrays["rotation"] = rotation
        return Fit(arrays, self.rows(replace(job, held=replace(job.held, arrays=arrays)), ids))

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        arrays, rank = job.held.arrays, job.held.space.settings["rank"]
        states = Codes(arrays["codes"], arrays["scales"])
        ordered = ids[job.lexicon.by_frequency(ids)]

        def finish(block: slice, pmi: SparseRows) -> Rows:
            (columns, weights), words = _strongest(pmi, arrays["rates"]), ordered[block]
            own = self._directions(job, words, arrays.get("rotation"))
            batches = blocks(len(words), _BATCH_NUMBERS // (_MIXED_CONTEXTS * own.shape[1]) + 1)
            return Rows.join([_operators(words[b], (columns[b], weights[b]), states, own[b], rank) for b in batches])

        return Contexts(arrays["contexts"], 0, arrays["rates"]).associate(job, ordered, 0, finish)
