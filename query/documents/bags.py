"""Documents as bags of words: how often each holds each slot of a space."""

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows, concatenated_ranges, firsts_of_runs, narrowed, offsets_of
from lexspace.query.view import View
from lexspace.spaces.scorers import Scorer


def bags_of(sizes: Array, slots: Array) -> SparseRows:
    """From the documents' tokens end to end, as slots or -1."""
    keys = (np.repeat(np.arange(len(sizes)) << 32, sizes) | slots)[slots >= 0]
    keys.sort()
    firsts = firsts_of_runs(keys)
    counts, keys = np.diff(firsts, append=len(keys)), keys[firsts]
    return SparseRows(
        offsets_of(np.bincount(keys >> 32, minlength=len(sizes))), keys.astype(np.int32), narrowed(counts)
    )


def stored_bags(view: View, scorer: Scorer, rows: Array) -> SparseRows:
    documents = view.state.documents
    sizes = documents.sizes(rows)
    return bags_of(sizes, view.slots_of(scorer, documents.tokens[concatenated_ranges(documents.starts[rows], sizes)]))
