"""A sense's vector: what the space's own worker gives a word that occurs in that sense's contexts alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lexspace.numeric.arrays import Array, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.query.options import Scope
from lexspace.query.senses import induction
from lexspace.query.senses.sense_model import REACH
from lexspace.query.view import View
from lexspace.spaces.job import Job
from lexspace.spaces.registry import kind_of
from lexspace.spaces.scorers import VectorScorer
from lexspace.store.postings import Stretches
from lexspace.store.rows import EntryRows, Rows, VectorRows
from lexspace.store.text import Text

_CONTEXTS_AT_ONCE = 300_000


def _vectors(view: View, scorer: VectorScorer, groups: list[Array]) -> Array:
    """One vector for each group of contexts."""
    if not scorer.counted:
        raise scorer.refusal("questions about a sense's vector")
    # Each sense stands in the text as a new word.
    ids, sizes = len(scorer.lexicon) + np.arange(len(groups)), np.array(list(map(len, groups)))
    windows = np.pad(np.concatenate(groups), ((0, 0), (1, 0))).astype(np.int32)
    windows[:, 1 + REACH] = np.repeat(ids, sizes)
    tokens, lexicon = np.pad(windows.ravel(), (0, 1)), scorer.lexicon.extended(sizes)
    text = Text(tokens, Stretches.whole(tokens), lexicon, view.settings, known_counts=lambda: lexicon.counts)
    space = view.space(scorer.space.name)
    with Workers() as workers:
        rows = Rows.join(list(kind_of(space).rows(Job(space, text, workers, prepared=view.prepared), ids)))
    assert isinstance(rows, VectorRows | EntryRows)
    return np.asarray(
        rows.vectors() if isinstance(rows, VectorRows) else rows.matrix.dense(space.dimensions), np.float32
    )


def sense_vector(view: View, scope: Scope, word: str, sense: int) -> Array:
    scorer, model = view.vector_scorer(scope, "questions about senses"), induction.model_of(view, word, scope, {})
    if model.require(sense) not in model.vectors:
        model.vectors[sense] = _vectors(view, scorer, [model.windows[model.labels == sense]])[0]
    return model.vectors[sense]


def sense_space(
    view: View, scope: Scope, slots: Array, options: Mapping[str, Any], workers: Workers
) -> tuple[list[str], Array]:
    """The names and vectors of these words' senses."""
    scorer = view.vector_scorer(scope, "`export --senses`")
    if not scorer.counted:
        raise scorer.refusal("`export --senses`")
    cluster, most = induction.clusterer(view, scope, options), induction.most_contexts(options)

    def fitted(word: int) -> induction.Model:
        places = induction.sample(view.state, view.places(word, scope), most)
        return induction.Model.of(view.state, word, places, cluster)

    ids, names, vectors = scorer.ids[slots], list[str](), []
    workers.limit_blas()
    for part in split_by_weight(scorer.lexicon.counts[ids].clip(max=most), _CONTEXTS_AT_ONCE):
        workers.report("Finding senses", part.start, len(ids))
        groups = []
        for model in workers.map(fitted, ids[part].tolist()):
            names += [f"{model.word}#{sense}" for sense in model.numbers]
            groups += [model.windows[model.labels == sense] for sense in model.numbers]
        vectors.append(_vectors(view, scorer, groups))
    return names, np.concatenate(vectors)
