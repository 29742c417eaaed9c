"""Rows of positive pointwise mutual information, from the stored tokens."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from lexspace.numeric import windows
from lexspace.numeric.arrays import Array, SparseRows, split_by_weight
from lexspace.spaces.job import BLOCK_ENTRIES, Job

R = TypeVar("R")

_BLOCK_ROWS = 4096


def context_rates(counts: Array, power: float) -> Array:
    """The probability of each context, smoothed by a power below 1 (Levy, Goldberg and Dagan 2015)."""
    smoothed = counts.astype(np.float64) ** power
    return np.asarray(smoothed / max(smoothed.sum(), 1))


def positive_pmi(counts: SparseRows, rates: Array) -> SparseRows:
    """ln(P(context | word) / rate(context)), where that is positive."""
    totals = counts.row_sums(counts.values).astype(np.float32)
    ratios = counts.values.astype(np.float32)
    ratios /= rates.take(counts.columns)
    ratios /= np.repeat(totals, np.diff(counts.offsets))
    kept = counts._replace(values=ratios).where(ratios > 1)
    np.log(kept.values, out=kept.values)
    return kept


class Contexts(NamedTuple):
    """The columns: these words anywhere in the window, then the first `adjacent` on the left, then on the right."""

    ids: Array
    adjacent: int
    rates: Array

    def associate(self, job: Job, ids: Array, finish: Callable[[slice, SparseRows], R]) -> Iterator[R]:
        """`finish` of each block of these words' PMI rows. Blocks depend on the counts alone."""
        settings = job.text.settings
        visits = job.lexicon.counts[ids] * 2 * (settings.window + 1)
        sizes = np.minimum(visits, len(self.rates)) + visits // 8 + BLOCK_ENTRIES // _BLOCK_ROWS
        weights = settings.distance_weights()

        def weighed(block: slice, found: windows.Windows) -> R:
            counts = windows.weighted_counts(found, weights, columns=len(self.ids), adjacent=self.adjacent)
            return finish(block, positive_pmi(counts, self.rates))

        # A few rows are still halved, to give each core some.
        parts = split_by_weight(sizes, min(BLOCK_ENTRIES, max(sizes.sum() // 2 + 1, BLOCK_ENTRIES // 20)))
        return job.over_windows("Weighing", ids, parts, windows.columns_by_id(self.ids, len(job.lexicon)), weighed)
