"""A sense's vector: what the space's own worker gives a word that occurs in that sense's contexts alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lexspace.ingest.stream import MARGIN, fixed
from lexspace.numeric.arrays import Array, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.query.options import Scope
from lexspace.query.senses import induction as senses
from lexspace.query.senses.sense_model import REACH
from lexspace.query.view import View
from lexspace.spaces.registry import kind_named
from lexspace.spaces.scorers import VectorSpace
from lexspace.store.rows import Rows

_CONTEXTS_AT_ONCE = 300_000


def _vectors(view: View, space: VectorSpace, groups: list[Array]) -> Array:
    """One vector for each group of contexts."""
    if not space.counted:
        raise space.refusal("questions about a sense's vector")
    whole = view.lexicon(space.corpus)
    # Each sense stands in the text as a new word, past the id that marks unpublished ones.
    ids, sizes = len(whole) + 1 + np.arange(len(groups)), np.array(list(map(len, groups)))
    windows = np.pad(np.concatenate(groups), ((0, 0), (1, 0))).astype(np.int32)
    windows[:, 1 + REACH] = np.repeat(ids, sizes)
    lexicon = whole.extended(np.concatenate([[0], sizes]))
    with view.job(view.held(space.space.name), space.corpus) as job:
        job = replace(job, lexicon=lexicon, text=fixed(np.pad(windows.ravel(), MARGIN)))
        rows = Rows.join(list(kind_named(space.space.kind).rows(job, ids)))
    return np.asarray(
        rows.vectors() if "vectors" in rows.fields else rows.matrix.dense(space.space.dimensions),
        np.float32,
    )


def sense_vector(view: View, space: VectorSpace, word: str, sense: int) -> Array:
    model = senses.model_of(view, word, Scope(space.space.name, space.corpus), {})
    contexts = model.found.windows[model.labels == model.require(sense)]
    vector: Array = view.remembered(
        ("sense", space.space.id, space.corpus, model.word, sense),
        lambda: _vectors(view, space, [contexts])[0],
    )
    return vector


def sense_space(
    view: View, space: VectorSpace, slots: Array, options: Mapping[str, Any], workers: Workers
) -> tuple[list[str], Array]:
    """The names and vectors of these words' senses."""
    if not space.counted:
        raise space.refusal("`export --senses`")
    cluster, most = (
        senses.clusterer(view, Scope(space.space.name, space.corpus), options),
        senses.most_contexts(options),
    )
    ids = space.ids[slots]
    names, vectors = [], []
    workers.limit_blas()
    for part in split_by_weight(space.lexicon.counts[ids].clip(max=most), _CONTEXTS_AT_ONCE):
        workers.report("Finding senses", part.start, len(ids))
        samples = {
            int(found.windows[0, REACH]): found
            for found in senses.sample(view, ids[part], space.corpus, most)
            if len(found.file)
        }
        chosen = [(space.lexicon.word(word), samples[word]) for word in ids[part].tolist() if word in samples]
        groups = []
        for model in workers.map(lambda item: senses.Model(*item, cluster(item[1].windows)), chosen):
            names += [f"{model.word}#{sense}" for sense in model.numbers]
            groups += [model.found.windows[model.labels == sense] for sense in model.numbers]
        vectors.append(_vectors(view, space, groups))
    return names, np.concatenate(vectors)
