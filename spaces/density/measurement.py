"""A word's density operator, alone or measured in a context."""

from dataclasses import replace

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, Codes, entropy
from lexspace.numeric.association import smooth_inverse_frequency
from lexspace.numeric.metrics import Metric
from lexspace.results import Component, Neighbour
from lexspace.spaces.density.scoring import OperatorScorer
from lexspace.text.words import tokeniser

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


class DensityScorer(OperatorScorer):
    def _state(self, word: str, context: str | None) -> tuple[Array, list[str]]:
        """The word's factor, measured in the context if there is one, and the words that went into it."""
        slot = self.require(word)
        if context is None:
            return self.factors(np.array(slot)), [word]
        given = tokeniser.split(context, self.rule)
        slots = self.find_all(given)
        slots = slots[(slots >= 0) & (slots != slot)]
        if not len(slots):
            raise InputError(f"No other word of the context has an operator in the space {self.space.name!r}.")
        mixture = self.mixture(slots, smooth_inverse_frequency(self.lexicon.shares(self.ids[slots])))
        # A soft measurement: what the context does not speak of is damped, not erased.
        effect = mixture + _SOFTNESS * np.eye(len(mixture))
        return measured(self.factors(np.array(slot)), effect), [word, *given]

    def in_context(self, word: str, context: str, n: int, metric: Metric | None) -> list[Neighbour]:
        factor, inputs = self._state(word, context)
        return self.neighbours(self.near(factor, metric), n, inputs)

    def _entropy_rank(self, slot: int, value: float) -> float:
        """The share of the words closest in frequency that have less entropy. Entropy grows with frequency."""
        others = np.flatnonzero(self.live & (np.arange(len(self.ids)) != slot))
        if not len(others):
            return 0.5
        gaps = np.abs(np.log(self.lexicon.counts[self.ids[others]] / self.lexicon.counts[self.ids[slot]]))
        peers = others[gaps <= np.sort(gaps)[min(_PEERS, len(gaps)) - 1]]
        return float((self.rows.measures[peers, 0] < value).mean())

    def _words_along(self, axes: Array, inputs: list[str]) -> list[list[str]]:
        """For each eigenvector, the context words at the end where they lie closest to it."""
        basis = self.space.basis
        slots = self.slots_of(basis["contexts"][:_NAMING_WORDS])
        states = Codes(basis["codes"], basis["scales"]).take(slice(len(slots)))[:, : axes.shape[1]]

        def end(cosines: Array) -> list[tuple[int, str, float]]:
            return self.top(lambda _: (slots[slots >= 0], cosines[slots >= 0]), _SHOWN_WORDS, inputs)

        ends = ((end(cosines), end(-cosines)) for cosines in axes.astype(np.float32) @ states.T)
        return [[word for _, word, _ in max(pair, key=lambda found: sum(item[2] for item in found))] for pair in ends]

    def describe(self, word: str, n: int, context: str | None) -> list[Component]:
        factor, inputs = self._state(word, context)
        shares, axes = _spectrum(factor)
        bits = float(entropy(shares))
        rank = self._entropy_rank(self.require(word), bits)
        found = zip(shares[:n].tolist(), self._words_along(axes[:n], inputs), strict=True)
        rows = [Component(number, share, along, bits, rank) for number, (share, along) in enumerate(found, 1)]
        if context is not None:
            near = self.neighbours(self.near(factor), _SHOWN_WORDS, inputs)
            rows[0] = replace(rows[0], neighbours=[row.word for row in near])
        return rows
