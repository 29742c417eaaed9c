"""A vector for any occurrences: what the space's own worker gives a word that stands in just their contexts."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from lexspace.numeric.arrays import Array, offsets_of
from lexspace.numeric.workers import Workers
from lexspace.query.view import View
from lexspace.spaces.job import Job
from lexspace.spaces.registry import kind_of
from lexspace.spaces.scorers import BagScorer
from lexspace.store.postings import Postings, Stretches
from lexspace.store.rows import Rows
from lexspace.store.spaces import Space
from lexspace.store.text import Text

S = TypeVar("S", bound=BagScorer)

# More contexts than this no longer change a vector.
ENOUGH_CONTEXTS = 20_000


def reach_of(view: View, space: Space) -> int:
    """The tokens on each side that a context needs."""
    return int(space.settings.get("window", view.settings.window))


def _rows(view: View, space: Space, text: Text, ids: Array, workers: Workers) -> Rows:
    source = view.state.source_of(space)
    source = source and replace(source, rows=_rows(view, source, text, ids, workers))
    rows = Rows.join(list(kind_of(space).rows(Job(space, text, workers, source, view.prepared), ids)))
    return rows if np.array_equal(rows.ids, ids) else rows.take(rows.slots(ids))


def rows_for(view: View, name: str, windows: Array, sizes: Array) -> Rows:
    """A row in the named space for each of some runs of windows. Their ids follow on from the index's own."""
    lexicon, width = view.state.lexicon, windows.shape[1] + 1
    ids = len(lexicon) + np.arange(len(sizes))
    # Each window is a document, with a new word in its middle.
    tokens = np.zeros(len(windows) * width + 1, np.int32)
    tokens[:-1].reshape(-1, width)[:, 1:] = windows
    places = np.arange(len(windows)) * width + width // 2
    tokens[places] = np.repeat(ids, sizes)
    postings = Postings(0, len(tokens), ids.astype(np.int32), offsets_of(sizes), places)
    text = Text(tokens, Stretches.whole(tokens), lexicon.extended(sizes), view.settings, [postings])
    with Workers() as workers:
        return _rows(view, view.space(name), text, ids, workers)


def standing_in(view: View, scorer: S, groups: list[Array]) -> S:
    """A scorer whose slot i holds the row for the windows `groups[i]`."""
    if not scorer.counted:
        raise scorer.refusal("questions about the vector of a phrase or a sense, as it has no contexts")
    sizes = np.array(list(map(len, groups)))
    return scorer.with_rows(rows_for(view, scorer.space.name, np.concatenate(groups), sizes), scorer.lexicon)
