"""What chance could have done, with the document as the unit.

Words cluster in documents, so tokens are not independent draws (Lijffijt et al. 2016). A rate is a ratio of two sums
over documents, and its error comes from how far each document strays from it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, divide
from lexspace.numeric.association import log_likelihood

# A finding passes if its q is under this.
LEVEL = 0.05
# A test needs this many documents on each side.
LEAST_DOCUMENTS = 5
# Three moments understate the far tail. With this much more skew, shuffled speeches pass no more than they should.
_SKEW_FACTOR, _LEAST_SKEW = 1.4, 0.2
# This share of the vectors' own spread keeps two means that are nearly nothing from seeming far apart.
_LEAST_LENGTH = 0.05
# Student's t at 97.5%, by degrees of freedom. Loading SciPy for it would double the time of a command.
_STUDENT = np.array(
    [(np.inf, 1.96), (30, 2.042), (10, 2.228), (5, 2.571), (3, 3.182), (2, 4.303), (1.5, 6.017), (1, 12.706)]
)


class Sizes(NamedTuple):
    """For each group: its documents that are not empty, their tokens, and the sum of their squared lengths."""

    documents: Array
    tokens: Array
    squares: Array

    @staticmethod
    def of(lengths: Array, labels: Array, groups: int) -> Sizes:
        terms = (lengths > 0, lengths, np.square(lengths, dtype=float))
        return Sizes(*(np.bincount(labels, term, groups) for term in terms))

    @property
    def freedom(self) -> Array:
        """Degrees of freedom. Documents of unequal length count as fewer (Kish 1965)."""
        return np.asarray(np.maximum(divide(np.square(self.tokens), self.squares) - 1, 1))


class Uses(NamedTuple):
    """Sums over documents, of a word's count c in one of length n: c, c > 0, c² and cn."""

    count: Array  # type: ignore[assignment]
    holders: Array
    squares: Array
    products: Array

    @staticmethod
    def of(counts: Array, lengths: Array, labels: Array, size: int) -> Uses:
        amounts = counts.astype(float)
        return Uses(
            *(np.bincount(labels, term, size) for term in (amounts, amounts > 0, amounts**2, amounts * lengths))
        )

    def straying(self, sizes: Sizes, rate: Array) -> Array:
        """The sum of (c - rate × n)²."""
        return np.asarray((self.squares - 2 * rate * self.products + rate**2 * sizes.squares).clip(min=0))

    def variance(self, sizes: Sizes) -> Array:
        """Of the count. It is never taken for less than independent tokens would give."""
        rate = divide(self.count, sizes.tokens)
        return np.asarray(np.maximum(self.straying(sizes, rate) * (1 + 1 / sizes.freedom), self.count * (1 - rate)))


def _reach(freedom: Array) -> Array:
    """How many standard errors a 95% interval has on each side."""
    return np.asarray(np.exp(np.interp(1 / freedom, 1 / _STUDENT[:, 0], np.log(_STUDENT[:, 1]))))


def interval(uses: Uses, sizes: Sizes) -> tuple[Array, Array]:
    """Of a rate: Wilson's, for as many independent tokens as would give its variance. NaN for a single document."""
    rate = divide(uses.count, sizes.tokens)
    clustering = np.maximum(divide(uses.variance(sizes), uses.count * (1 - rate)), 1)
    doubt = np.where(sizes.documents > 1, divide(np.square(_reach(sizes.freedom)) * clustering, sizes.tokens), np.nan)
    middle, half = rate + doubt / 2, np.sqrt(doubt * rate * (1 - rate) + doubt**2 / 4)
    return np.minimum((middle - half) / (1 + doubt), rate).clip(min=0), np.maximum((middle + half) / (1 + doubt), rate)


class RateContrast(NamedTuple):
    """Two groups' use of some words."""

    a: Uses
    b: Uses
    sizes_a: Sizes
    sizes_b: Sizes

    def log_likelihood(self) -> Array:
        total = max(1, float((self.sizes_a.tokens + self.sizes_b.tokens).sum()))
        return log_likelihood(self.a.count, self.a.count + self.b.count, self.sizes_a.tokens, total)

    def log_ratio(self) -> tuple[Array, Array]:
        """In bits, with half a use for none (Hardie 2014); and how far its interval reaches."""
        sides = ((self.a, self.sizes_a), (self.b, self.sizes_b))
        counts = [np.maximum(uses.count, 0.5) for uses, _ in sides]
        doubts = [np.maximum(u.variance(s), c) / c**2 for (u, s), c in zip(sides, counts, strict=True)]
        ratio = divide(counts[0] * self.sizes_b.tokens, counts[1] * self.sizes_a.tokens)
        reach = _reach(self.sizes_a.freedom + self.sizes_b.freedom) * np.sqrt(sum(doubts)) / np.log(2)
        return np.log2(np.where(ratio > 0, ratio, 1)), reach

    def p(self) -> Array:
        """The larger of two tests' two-sided p.

        Welch's is too bold about a word that a small group lacks, and the pooled one about a word that it has.
        """
        from scipy.special import stdtr

        a, b, sizes_a, sizes_b = self
        own = [divide(uses.variance(sizes), sizes.tokens**2) for uses, sizes in ((a, sizes_a), (b, sizes_b))]
        welch = divide(a.count / sizes_a.tokens - b.count / sizes_b.tokens, np.sqrt(sum(own)))
        freedom = divide((own[0] + own[1]) ** 2, own[0] ** 2 / sizes_a.freedom + own[1] ** 2 / sizes_b.freedom)

        documents, tokens = sizes_a.documents + sizes_b.documents, sizes_a.tokens + sizes_b.tokens
        rate, share = (a.count + b.count) / tokens, sizes_a.tokens / tokens
        straying = np.maximum(a.straying(sizes_a, rate) + b.straying(sizes_b, rate), a.count + b.count)
        correlation = divide(a.count - rate * sizes_a.tokens, np.sqrt(share * (1 - share) * straying * documents))
        pooled = correlation * np.sqrt((documents - 2) / (1 - correlation**2).clip(min=1e-9))
        return np.asarray(2 * np.maximum(stdtr(freedom.clip(min=1), -abs(welch)), stdtr(documents - 2, -abs(pooled))))


def in_line_with(p: Array, effects: Array, reach: Array) -> Array:
    """An interval's reach, widened so that it leaves out 0 only if p is under the level. NaN where p is."""
    from scipy.special import ndtri

    return np.asarray(np.maximum(reach, abs(effects) * ndtri(LEVEL / 2) / ndtri(p.clip(1e-300, 0.99) / 2)))


def q_values(p: Array) -> Array:
    """Benjamini and Hochberg (1995): the least false discovery rate at which each would pass. NaN stays."""
    order = np.flatnonzero(~np.isnan(p))
    order, q = order[np.argsort(-p[order], kind="stable")], p.copy()
    q[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return q


def mean_contrasts(vectors: Array, in_a: Array, in_b: Array) -> tuple[Array, Array]:
    """For each stack of documents' vectors, with those of `a` first and zeros last: how far two means differ, and p.

    The measure is their squared distance over the sum of their squared lengths, each without what noise adds (Chen
    and Qin 2010). p is from a gamma distribution with the first three moments of that distance over all shuffles.
    """
    from scipy.special import gammaincc, gammaln

    a, b, places = in_a.astype(float), in_b.astype(float), np.arange(vectors.shape[1])
    n, is_a, is_used = a + b, places < in_a[:, None], places < (in_a + in_b)[:, None]
    gram = vectors @ vectors.mT
    spread = gram[:, places, places].sum(axis=1) / n
    gram[:, places, places] = 0
    to_a = (gram @ is_a[..., None].astype(np.float32))[..., 0]
    totals = gram.sum(axis=2)
    within_a, across = (to_a * is_a).sum(axis=1), (to_a * ~is_a).sum(axis=1)
    within_b = totals.sum(axis=1) - within_a - 2 * across
    weights = 1 / (a * (a - 1)), 1 / (b * (b - 1)), -1 / (a * b)
    statistic = within_a * weights[0] + within_b * weights[1] + 2 * across * weights[2]

    # Centred so that each row adds up to nothing, which changes no shuffle's measure (Székely and Rizzo 2014).
    offsets = (totals / (n - 2)[:, None] - (totals.sum(axis=1) / (2 * (n - 1) * (n - 2)))[:, None]).astype(np.float32)
    gram -= offsets[:, :, None]
    gram -= offsets[:, None, :]
    gram *= is_used[:, :, None] & is_used[:, None, :]
    gram[:, places, places] = 0
    squares = np.square(gram)
    variance = 2 * (weights[0] + weights[1] - 2 * weights[2]) * squares.sum(axis=(1, 2)) / (n * (n - 3))
    cycles = (1 / a + 1 / b) ** 3 - (a - 1) * weights[0] ** 3 - (b - 1) * weights[1] ** 3
    cubes = weights[0] ** 2 + weights[1] ** 2 - 2 * weights[2] ** 2
    third = 8 * cycles * np.einsum("wij,wij->w", gram @ gram, gram) / (n * (n - 1) * (n - 2))
    third += 4 * cubes * np.einsum("wij,wij->w", squares, gram) / (n * (n - 1))
    shape = 4 / (_SKEW_FACTOR * divide(third, variance**1.5).clip(min=0) + _LEAST_SKEW) ** 2
    p = gammaincc(shape, (shape + divide(statistic, np.sqrt(variance)) * np.sqrt(shape)).clip(min=0))
    lengths = (within_a * weights[0] + within_b * weights[1]).clip(min=0) + _LEAST_LENGTH * spread
    # No shuffle can be rarer than one in all of them.
    return divide(statistic, lengths), np.maximum(p, np.exp(gammaln(a + 1) + gammaln(b + 1) - gammaln(n + 1)))
