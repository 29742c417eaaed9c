"""A sense's vector: that of a word which occurs in the sense's contexts alone."""

import numpy as np

from lexspace.numeric.arrays import Array, split_by_weight
from lexspace.numeric.workers import Workers
from lexspace.query.occurrences import vectors
from lexspace.query.occurrences.hits import Hits
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import Scope
from lexspace.query.senses import induction
from lexspace.query.view import View
from lexspace.spaces.scorers import VectorScorer

_CONTEXTS_AT_ONCE = 300_000


def of_sense(view: View, scope: Scope, word: str, sense: int) -> tuple[VectorScorer, list[str], int]:
    """A scorer with the sense in its first slot, the words of its pattern, and about how often it occurs."""
    scorer, hits = view.vector_scorer(scope, "questions about senses"), Pattern(view, word).some_hits(scope)
    model = induction.model_of(view, hits, scope)
    inside = model.labels == model.require(sense)
    if sense not in model.rows:
        model.rows[sense] = vectors.standing_in(view, scorer, [model.windows[inside]]).rows
    holder = scorer.with_rows(model.rows[sense], scorer.lexicon)
    return holder, [hits.name, *hits.words()], round(inside.mean() * len(hits))


def sense_space(view: View, scope: Scope, slots: Array, workers: Workers) -> tuple[list[str], Array]:
    """The names and vectors of these words' senses."""
    scorer = view.vector_scorer(scope, "`export --senses`")
    if not scorer.counted:
        raise scorer.refusal("`export --senses`")
    cluster, most = induction.clusterer(view, scope), induction.most_contexts(scope)

    def fitted(word: int) -> induction.Model:
        places = view.selection(scope).text.places(word)
        return induction.Model.of(Hits(view.state, scorer.lexicon.word(word), places, places).sample(most), cluster)

    ids, names, found = scorer.ids[slots], list[str](), []
    workers.limit_blas()
    for part in split_by_weight(scorer.lexicon.counts[ids].clip(max=most), _CONTEXTS_AT_ONCE):
        workers.report("Finding senses", part.start, len(ids))
        groups = []
        for model in workers.map(fitted, ids[part].tolist()):
            names += [f"{model.word}#{sense}" for sense in model.numbers]
            groups += [model.windows[model.labels == sense] for sense in model.numbers]
        found.append(vectors.standing_in(view, scorer, groups).vectors(np.arange(len(groups))))
    return names, np.concatenate(found)
