"""A word's density operator, alone or measured in a context."""

from dataclasses import replace

import numpy as np

from lexspace.errors import InputError, require_choice
from lexspace.numeric.arrays import Array, Codes, entropy
from lexspace.numeric.metrics import Metric
from lexspace.query.documents.projection import probabilities, smooth_inverse_frequency
from lexspace.query.results import Component, Neighbour
from lexspace.query.words import neighbours as words
from lexspace.spaces.density.scoring import OperatorSpace
from lexspace.spaces.scorers import WordSpace
from lexspace.text import tokeniser

_SHOWN_WORDS = 8
_NAMING_WORDS = 30_000
_PEERS = 200
_SOFTNESS = 0.004
_NEGLIGIBLE = 1e-7


def _spectrum(factor: Array) -> tuple[Array, Array]:
    """Eigenvalues that add up to 1, largest first, and their eigenvectors as rows."""
    _, values, vectors = np.linalg.svd(factor.astype(float), full_matrices=False)
    shares = values**2 / (values**2).sum()
    return shares[shares > _NEGLIGIBLE] / shares[shares > _NEGLIGIBLE].sum(), vectors[shares > _NEGLIGIBLE]


def measured(factor: Array, effect: Array) -> Array:
    """A factor of E^½ ρ E^½, scaled to trace 1: the state after a measurement with the effect E."""
    values, vectors = np.linalg.eigh(effect)
    after = factor @ (vectors * np.sqrt(values.clip(min=0))) @ vectors.T
    return np.asarray(after / np.linalg.norm(after), np.float32)


def _in_context(space: WordSpace, word: str, context: str) -> tuple[OperatorSpace, Array, list[str]]:
    """The space, the measured state's factor, and the words that went into it."""
    if not isinstance(space, OperatorSpace):
        raise space.refusal("--context, which is for density spaces")
    slot, given = space.require(word), tokeniser.split(context, space.rule)
    slots = space.find_all(given)
    slots = slots[(slots >= 0) & (slots != slot)]
    if not len(slots):
        raise InputError(f"No other word of the context has an operator in the space {space.space.name!r}.")
    mixture = space.mixture(slots, smooth_inverse_frequency(probabilities(space)[slots]))
    # A soft measurement: what the context does not speak of is damped, not erased.
    effect = mixture + _SOFTNESS * np.eye(len(mixture))
    return space, measured(space.factors(np.array(slot)), effect), [word, *given]


def neighbours_in_context(space: WordSpace, word: str, context: str, n: int, metric: Metric | None) -> list[Neighbour]:
    require_choice("--metric", metric or "cosine", Metric)
    operators, factor, inputs = _in_context(space, word, context)
    return words.listed(operators, operators.near(factor, metric), n, inputs)


def _entropy_rank(space: OperatorSpace, slot: int, value: float) -> float:
    """The share of the words closest in frequency that have less entropy. Entropy grows with frequency."""
    others = np.flatnonzero(space.live & (np.arange(len(space.ids)) != slot))
    if not len(others):
        return 0.5
    gaps = np.abs(np.log(space.lexicon.counts[space.ids[others]] / space.lexicon.counts[space.ids[slot]]))
    peers = others[gaps <= np.sort(gaps)[min(_PEERS, len(gaps)) - 1]]
    return float((space.held.rows.fields["measures"][peers, 0] < value).mean())


def _words_along(space: OperatorSpace, axes: Array, inputs: list[str]) -> list[list[str]]:
    """For each eigenvector, the context words at the end where they lie closest to it."""
    arrays = space.held.arrays
    slots = space.slots_of(arrays["contexts"][:_NAMING_WORDS])
    states = Codes(arrays["codes"], arrays["scales"]).take(slice(len(slots)))[:, : axes.shape[1]]

    def end(cosines: Array) -> list[tuple[int, str, float]]:
        return space.top(lambda _: (slots[slots >= 0], cosines[slots >= 0]), _SHOWN_WORDS, inputs)

    ends = ((end(cosines), end(-cosines)) for cosines in axes.astype(np.float32) @ states.T)
    return [[word for _, word, _ in max(pair, key=lambda found: sum(item[2] for item in found))] for pair in ends]


def describe(space: WordSpace, word: str, n: int, context: str | None) -> list[Component]:
    if space.space.kind == "cdt" and context is None:
        from lexspace.spaces.cdt.scoring import CdtSpace

        assert isinstance(space, CdtSpace)
        return space.describe(word, n)
    if context is not None:
        space, factor, inputs = _in_context(space, word, context)
    elif isinstance(space, OperatorSpace):
        factor, inputs = space.factors(np.array(space.require(word))), [word]
    else:
        raise space.refusal("`query density`; add one with `lexspace space add density --kind density`")
    shares, axes = _spectrum(factor)
    bits = float(entropy(shares))
    rank = _entropy_rank(space, space.require(word), bits)
    found = zip(shares[:n].tolist(), _words_along(space, axes[:n], inputs), strict=True)
    rows = [Component(number, share, along, bits, rank) for number, (share, along) in enumerate(found, 1)]
    if context is not None:
        near = words.listed(space, space.near(factor), _SHOWN_WORDS, inputs)
        rows[0] = replace(rows[0], neighbours=[row.word for row in near])
    return rows
