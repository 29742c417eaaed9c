"""Rows of positive pointwise mutual information, from the stored tokens."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, split_by_weight
from lexspace.spaces import windows as counting
from lexspace.spaces.base import Job

R = TypeVar("R")

_BLOCK_ROWS = 4096


def context_rates(counts: Array, power: float) -> Array:
    """The probability of each context, smoothed by a power below 1 (Levy, Goldberg and Dagan 2015)."""
    smoothed = counts.astype(np.float64) ** power
    return np.asarray(smoothed / max(smoothed.sum(), 1))


def positive_pmi(counts: SparseRows, rates: Array, floor: float) -> SparseRows:
    """ln(P(context | word) / rate(context)), where that is above `floor`."""
    totals = counts.row_sums(counts.values).astype(np.float32)
    ratios = counts.values.astype(np.float32)
    ratios /= rates.take(counts.columns)
    ratios /= np.repeat(totals, np.diff(counts.offsets))
    kept = counts._replace(values=ratios).where(ratios > np.exp(np.float32(floor)))
    np.log(kept.values, out=kept.values)
    return kept


class Contexts(NamedTuple):
    """The columns: these words anywhere in the window, then the first `adjacent` on the left, then on the right."""

    ids: Array
    adjacent: int
    rates: Array

    def associate(self, job: Job, ids: Array, floor: float, finish: Callable[[slice, SparseRows], R]) -> Iterator[R]:
        """`finish` of each block of these words' PMI rows. Blocks depend on the counts alone."""
        width = len(self.rates)
        visits = job.lexicon.counts[ids].clip(max=job.sample or 2**62) * 2 * (job.settings.window + 1)
        sizes = np.minimum(visits, width) + visits // 8 + counting.BLOCK_ENTRIES // _BLOCK_ROWS
        weights = counting.distance_weights(job.settings)
        census = counting.Census(
            ids,
            split_by_weight(sizes, counting.BLOCK_ENTRIES),
            counting.columns_by_id(self.ids, len(job.lexicon)),
            width,
            partial(counting.window_rows, columns=len(self.ids), adjacent=self.adjacent, weights=weights),
            job.sample,
        )
        found = census.over(
            job.around(ids, job.settings.window),
            job.workers,
            lambda block, rows: finish(block, positive_pmi(rows, self.rates, floor)),
        )
        return job.workers.counted(f"Weighing {job.held.space.name}", found, census.blocks)
