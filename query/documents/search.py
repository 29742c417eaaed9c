"""Searching the stored documents by meaning: a rough score for all, then an exact one for the best."""

import numpy as np

from lexspace.numeric import metrics
from lexspace.numeric.arrays import (
    Array,
    Codes,
    SparseRows,
    blocks,
    divide,
    lengths,
    positions_by_id,
    shortened,
    split_by_weight,
    unit,
)
from lexspace.query.documents import bags
from lexspace.query.documents.projection import Projector
from lexspace.query.options import Weighting
from lexspace.query.results import DocumentMatch
from lexspace.query.view import View
from lexspace.spaces.scorers import DenseSpace, Projecting
from lexspace.store import passages

# Beyond those wanted, this many different rough scores are looked at, and more while they are too close to call.
_EXTRA_SCORES, _MOST_EXTRA_SCORES = 20, 500
_ROUGH_ERROR = 0.01
_PREVIEW_CHARACTERS = 160


def _sketches(view: View, space: Projecting) -> Codes:
    if isinstance(space, DenseSpace):
        stored = space.held.rows.codes()
        return Codes(stored.codes, stored.scales * space.held.rows.fields["lengths"])

    def compute() -> dict[str, Array]:
        slots = np.flatnonzero(space.live)
        codes = Codes.empty(len(space.ids), shortened(space.sketches(slots[:1])).shape[1])
        for block in blocks(len(slots), 1_000_000 // space.space.dimensions + 1):
            codes.put(slots[block], shortened(space.sketches(slots[block])))
        return codes._asdict()

    return Codes(**view.published.derived(("sketches", space.space.id, space.corpus), compute))


def _rough_index(
    view: View, projector: Projector, counts: SparseRows, sketches: Codes, corpus: str | None
) -> tuple[SparseRows, Array]:
    """Each document's weights divided by the length of its sketch, and the sketch that is taken from every word's."""

    def compute() -> dict[str, Array]:
        from lexspace.numeric import algebra
        from lexspace.numeric.workers import Workers

        weighted, mean = projector.weighted(counts), np.zeros(sketches.codes.shape[1], np.float32)
        if (bag := projector.background) is not None:
            mean = algebra.product(
                bag._replace(columns=bag.columns.astype(np.int32), values=bag.values.astype(np.float32)),
                sketches,
            )[0]

        def sizes(part: slice) -> Array:
            rows = weighted.part(part)
            return lengths(algebra.product(rows, sketches) - rows.row_sums(rows.values)[:, None] * mean)

        with Workers() as workers:
            found = np.concatenate(list(workers.map(sizes, split_by_weight(np.diff(counts.offsets) + 50, 500_000))))
        return {"weights": divide(weighted.values, np.repeat(found, np.diff(counts.offsets))), "mean": mean}

    key = ("documents", *projector.key, view.corpus_id(corpus))
    arrays = view.remembered(key, lambda: view.published.derived(key, compute))
    return counts._replace(values=arrays["weights"]), arrays["mean"]


def _shortlist(rough: Array, stored: bags.StoredBags, paths: dict[int, str], n: int) -> Array:
    """The rows to score exactly. Documents with one rough score are alike, so only the first n of them can matter."""
    levels = np.unique(rough[rough > -np.inf])[::-1][: 2 * n + _MOST_EXTRA_SCORES]
    if not len(levels):
        return np.zeros(0, int)
    last_wanted = rough[metrics.best(rough, n)].min()
    least = min(levels[: 2 * n + _EXTRA_SCORES][-1], max(last_wanted - _ROUGH_ERROR, levels[-1]))
    rows = np.flatnonzero(rough >= least)
    ranks = positions_by_id(np.array(sorted(paths, key=paths.__getitem__), int), stored.file.max() + 1)
    rows = rows[np.lexsort((stored.document[rows], ranks[stored.file[rows]], -rough[rows]))]
    scores = -rough[rows]
    return rows[np.arange(len(rows)) - np.searchsorted(scores, scores) < n]


def search(
    view: View, text: str, n: int, name: str | None, corpus: str | None, weighting: Weighting | None
) -> list[DocumentMatch]:
    """The corpus limits the documents. Their vectors come from the whole index, and always from its present state."""
    view.require_text()
    projector = Projector(view, name, None, weighting)
    space = projector.space
    query, coverage = projector.bags([text])
    if not coverage[0]:
        raise projector.no_known_word("the text")
    stored = bags.stored_bags(view, space, corpus)
    if not stored.counts.height:
        return []
    sketches = _sketches(view, space)
    weights, mean = _rough_index(view, projector, stored.counts, sketches, corpus)
    direction = Codes.of(unit(query.values @ (sketches.take(query.columns) - mean))[None])
    rough = weights.times(sketches.products(direction)[0] - direction.take(slice(1))[0] @ mean)
    rough[np.diff(stored.counts.offsets) == 0] = -np.inf
    records = {record.id: record for record in view.files()}
    rows = _shortlist(rough, stored, {number: record.path for number, record in records.items()}, n)
    target = projector.project(query)[0]
    bags_found = projector.weighted(stored.counts.take(rows))
    scores = [
        score
        for part in blocks(len(rows), 100)
        for score in metrics.cosine(projector.project(bags_found.part(part)), target).tolist()
    ]
    with view.database.read() as session:
        texts = passages.read_texts(session, stored.file[rows], stored.passage[rows])
    matches = []
    for file, document, passage, score in zip(*(part[rows].tolist() for part in stored[:3]), scores, strict=True):
        # An update in progress may have taken the document away.
        if file in records and texts.get((file, passage), (0,))[0] == document:
            preview = " ".join(texts[file, passage][1].split())[:_PREVIEW_CHARACTERS]
            matches.append(DocumentMatch(records[file].options.corpus, records[file].path, document, score, preview))
    return sorted(matches, key=lambda match: (-match.score, match.path, match.document))[:n]
