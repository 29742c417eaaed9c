"""Each word's operator: a mixture of pure states, one for each of its strongest contexts.

A context's state is its semantic vector, leaning towards the word's own. The operator is FᵀF for a factor F
with a few rows, so it is positive semidefinite, and its trace is 1.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lexspace.numeric import alignment
from lexspace.numeric.arrays import Array, Codes, SparseRows, blocks, divide, entropy, lengths, unit
from lexspace.spaces.base import Fitted
from lexspace.spaces.job import Job
from lexspace.spaces.pmi import Contexts, context_rates
from lexspace.store.rows import FactorRows, Rows, VectorRows

_CONTEXTS = 100_000
_MIXED_CONTEXTS = 64
_SMOOTHING = 0.55
_FREQUENCY_POWER = 0.4
_DAMPING = 1e-4
_LEAN = 0.6
_EXTRA_DIRECTIONS = 4
_BATCH_NUMBERS = 250_000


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
    churn = np.zeros(len(ids), np.int64)
    return FactorRows(ids, churn, codes.codes.reshape(factors.shape), scales, measures.astype(np.float32))


def _directions(job: Job, ids: Array, rotation: Array | None) -> Array:
    """The source's vectors along its strongest axes, padded as codes are; zeros for a word that has none."""
    source, dimensions = job.source, job.space.dimensions
    vectors = np.zeros((len(ids), Codes.empty(0, dimensions).codes.shape[1]), np.float32)
    if source and isinstance(source.rows, VectorRows):
        slots = source.rows.slots(ids)
        found, turn = source.rows.vectors(slots[slots >= 0]), source.basis.get("rotation")
        vectors[slots >= 0, :dimensions] = found[:, :dimensions] if turn is None else found @ turn[:dimensions].T
    return unit(alignment.turned(vectors, rotation))


def _rotation(job: Job, contexts: Array) -> Array | None:
    """What turns the contexts' new states towards those that they had."""
    before, dimensions = job.space.basis, job.space.dimensions
    if not len(job.space.rows):
        return None
    ids = contexts[: alignment.ANCHORS]
    new = _directions(job, ids, None)[:, :dimensions]
    _, known, places = np.intersect1d(ids, before["contexts"], return_indices=True)
    old = np.zeros_like(new)
    old[known] = Codes(before["codes"], before["scales"]).take(places)[:, :dimensions]
    return job.rotation(ids, new, old)


def fit(job: Job) -> Fitted:
    assert job.source
    ids = job.vocabulary()
    known = ids[job.source.rows.slots(ids) >= 0]
    contexts = known[job.lexicon.by_frequency(known)][:_CONTEXTS]
    job.workers.limit_blas()
    rotation = _rotation(job, contexts)
    # One more state, of zeros, so that even a space without contexts has one to point at.
    states = Codes.empty(len(contexts) + 1, job.space.dimensions)
    job.workers.run(
        lambda part: states.put(part, _directions(job, contexts[part], rotation)), blocks(len(contexts), 4096)
    )
    rates = context_rates(job.lexicon.counts[contexts], _SMOOTHING).astype(np.float32)
    basis = {"contexts": contexts, "rates": rates, **states._asdict()}
    if rotation is not None:
        basis["rotation"] = rotation
    return Fitted(basis, rows(replace(job, space=replace(job.space, basis=basis)), ids))


def rows(job: Job, ids: Array) -> Iterator[Rows]:
    basis, rank = job.space.basis, job.space.settings["rank"]
    states = Codes(basis["codes"], basis["scales"])
    ordered = ids[job.lexicon.by_frequency(ids)]

    def finish(block: slice, pmi: SparseRows) -> Rows:
        (columns, weights), words = _strongest(pmi, basis["rates"]), ordered[block]
        own = _directions(job, words, basis.get("rotation"))
        batches = blocks(len(words), _BATCH_NUMBERS // (_MIXED_CONTEXTS * own.shape[1]) + 1)
        return Rows.join([_operators(words[b], (columns[b], weights[b]), states, own[b], rank) for b in batches])

    return Contexts(basis["contexts"], 0, basis["rates"]).associate(job, ordered, finish)
