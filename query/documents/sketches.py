"""Each stored document's direction at one byte a number, for a quick scan.

Sketches only choose the documents to score, so they may lag a little. An update makes them for its own documents,
and again for those that owe much of their weight to words whose counts it changed markedly.
"""

from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, Codes, SparseRows, padded, split_by_weight, unit
from lexspace.query.documents import bags
from lexspace.query.documents.projection import Projector
from lexspace.query.view import View

# A word is stale once this share of its tokens has changed, and a document once this share of its weight is stale.
_STALE_WORD, _STALE_DOCUMENT = 0.05, 0.05
# All are made anew once this share of the text has changed.
_RENEWED_SHARE = 0.05
# Up to this many tokens are sketched without the compiled loop, which takes longer to load, and are not saved.
_FEW_TOKENS = 200_000
_STEP_TOKENS = 500_000
_DOCUMENT_TOKENS = 30


class Sketches(NamedTuple):
    """Those of all documents at one time."""

    codes: Array
    scales: Array
    # The sketch that is taken from every word's, and the index's churn when it was made.
    mean: Array
    made: Array


class Patches(NamedTuple):
    """Sketches made since, for `rows`, and what tells when others are due."""

    rows: Array
    codes: Array
    scales: Array
    # Each word's churn when it was last stale, and each document's weight that may yet go stale.
    seen: Array
    leeway: Array
    made: Array


def _sum_few(projector: Projector, weighted: SparseRows) -> Array:
    slots, columns = np.unique(weighted.columns, return_inverse=True)
    words, bounds = projector.scorer.short_sketches(slots), weighted.offsets.tolist()
    sums = np.zeros((weighted.height, words.codes.shape[1]), np.float32)
    for row, part in enumerate(map(slice, bounds, bounds[1:])):
        sums[row] = (weighted.values[part] * words.scales[columns[part]]) @ words.codes[columns[part]]
    return sums


def _sketched(view: View, projector: Projector, rows: Array, mean: Array | None) -> tuple[Codes, Array, Array]:
    """The documents' sketches and weights, and the mean, which is worked out unless it is given."""
    scorer, sizes = projector.scorer, view.state.documents.sizes(rows) + _DOCUMENT_TOKENS
    words = None if sizes.sum() <= _FEW_TOKENS else scorer.short_sketches(np.arange(len(scorer.ids)))

    def summed(weighted: SparseRows) -> Array:
        if words is None:
            return _sum_few(projector, weighted)
        from lexspace.numeric import algebra

        return algebra.product(weighted, words)

    if mean is None:
        mean = summed(projector.background)[0]
    codes, weights = Codes.empty(len(rows), len(mean)), np.zeros(len(rows), np.float32)

    def sketch(part: slice) -> None:
        weighted = projector.weighted(bags.stored_bags(view, scorer, rows[part]))
        weights[part] = weighted.row_sums(weighted.values)
        codes.put(part, unit(summed(weighted) - weights[part, None] * mean))

    parts = split_by_weight(sizes, _STEP_TOKENS)
    if words is None:
        list(map(sketch, parts))
    else:
        from lexspace.numeric.workers import Workers

        with Workers() as workers:
            list(workers.map(sketch, parts))
    return codes, weights, mean


def _made_anew(view: View, projector: Projector) -> tuple[Sketches, Patches]:
    state, made = view.state, np.array([view.settings.churn] * 2)
    codes, weights, mean = _sketched(view, projector, np.arange(len(state.documents)), None)
    none = Codes.empty(0, len(mean))
    patches = Patches(np.zeros(0, np.int64), *none, state.vocabulary.churn, _STALE_DOCUMENT * weights, made)
    return Sketches(*codes, mean, made), patches


def _patched(view: View, projector: Projector, sketches: Sketches, patches: Patches) -> Patches:
    state, documents, churn = view.state, view.state.documents, view.state.vocabulary.churn
    seen, leeway = padded(patches.seen, len(churn)).copy(), padded(patches.leeway, len(documents), -1).copy()
    changed = np.flatnonzero(churn != seen)
    stale = changed[churn[changed] - seen[changed] > _STALE_WORD * state.lexicon.counts[changed]]
    seen[stale] = churn[stale]
    starts, places = projector.selection.text.occurrences(stale)
    # A word that has lost its vector is given the weight of the first, which is as good a guess as any.
    weights = projector.word_weights[view.slots_of(projector.scorer, stale).clip(min=0)]
    np.subtract.at(leeway, documents.rows_at(places), np.repeat(weights, np.diff(starts)))
    rows = np.flatnonzero((leeway < 0) & documents.live)
    codes, weights, _ = _sketched(view, projector, rows, sketches.mean)
    leeway[rows] = _STALE_DOCUMENT * weights
    kept = ~np.isin(patches.rows, rows) & documents.live[patches.rows]
    joined = (np.concatenate([old[kept], new]) for old, new in zip(patches[:3], (rows, *codes), strict=True))
    return Patches._make([*joined, seen, leeway, np.array([sketches.made[0], view.settings.churn])])


def _current(view: View, projector: Projector) -> tuple[Sketches, Patches]:
    prepared, owner, churn = view.prepared, projector.scorer.space.owner, view.settings.churn
    key = ("sketches", view.state.outline.edition, projector.weighting)
    held: tuple[Sketches, Patches] | None = prepared.recall((owner, key))
    if held is None and (saved := prepared.load(owner, key)) and (later := prepared.load(owner, (key, "patches"))):
        held = (Sketches(**saved), Patches(**later)) if saved["made"][0] == later["made"][0] else None
    allowed = _RENEWED_SHARE * view.state.tokens if view.state.tokens > _FEW_TOKENS else -1
    # Another thread or process may have gone on to a later state.
    is_later = held and (held[1].made[1] > churn or len(held[1].leeway) > len(view.state.documents))
    if not held or is_later or churn - held[0].made[0] > allowed:
        sketches, patches = _made_anew(view, projector)
        if allowed > 0 and not is_later:
            prepared.save(owner, key, sketches._asdict())
            prepared.save(owner, (key, "patches"), patches._asdict())
    else:
        sketches, patches = held[0], _patched(view, projector, *held)
        if churn // _FEW_TOKENS != held[1].made[1] // _FEW_TOKENS:
            prepared.save(owner, (key, "patches"), patches._asdict())
    return (sketches, patches) if is_later else prepared.keep((owner, key), (sketches, patches))


def rough_scores(view: View, projector: Projector, query: SparseRows) -> Array:
    """About each document's cosine with a weighted bag; minus infinity for one with no known word."""
    key = ("sketches", projector.scorer.space.id, projector.weighting)
    sketches, patches = view.remembered(key, lambda: _current(view, projector))
    direction = Codes.of(unit(_sum_few(projector, query) - query.values.sum() * sketches.mean))
    scores = np.full(len(view.state.documents), -np.inf, np.float32)
    for rows, codes in ((slice(len(sketches.codes)), Codes(*sketches[:2])), (patches.rows, Codes(*patches[1:3]))):
        scores[rows] = np.where(codes.scales > 0, codes.products(direction)[0], -np.inf)
    return scores
