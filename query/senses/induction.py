"""A word's senses: sample its contexts, cluster them, and label any others."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from lexspace import limits
from lexspace.errors import NotFoundError, counted, require_choice, require_range
from lexspace.numeric.arrays import Array, blocks, joined, offsets_of, shortened, unit
from lexspace.query.occurrences.hits import Hits, windows_around
from lexspace.query.occurrences.matching import Pattern
from lexspace.query.options import Scope, SenseMethod
from lexspace.query.senses.sense_model import REACH, Clustering, VectorClustering
from lexspace.query.view import Moment, View
from lexspace.results import Tag
from lexspace.store.rows import Rows
from lexspace.text.words import tokeniser

DEFAULT_CONTEXTS = 2_000

_CENTRING_WORDS = 2_000
_LABELLED = 2_000
_KEPT_MODELS = 16


def _word_vectors(view: View, scope: Scope) -> Callable[[Array], Array]:
    scorer = view.vector_scorer(scope.whole(), "questions about senses")
    # Raw counts all point much the same way until their common direction is taken out.
    centre = 0 if scorer.is_centred else unit(shortened(scorer.vectors(scorer.ranked(_CENTRING_WORDS)))).mean(axis=0)
    size = len(view.state.lexicon)

    def vectors(ids: Array) -> Array:
        # A model may outlast its state, and knows nothing of later words.
        slots = view.slots_of(scorer, ids * (ids < size))
        found = [
            unit(unit(shortened(scorer.vectors(slots[part].clip(min=0)))) - centre) for part in scorer.in_blocks(slots)
        ]
        return np.asarray(np.concatenate(found) * (slots >= 0)[:, None], np.float32)

    return vectors


def clusterer(view: View, scope: Scope) -> Callable[[Array], Clustering]:
    """Check the options, and give the function from contexts to their clusters."""
    method, k = scope.senses.method or "vectors", scope.senses.k
    require_choice("--method", method, SenseMethod)
    require_range("-k", 1 if k is None else k, 1, limits.SENSES)
    require_range("--max-contexts", most_contexts(scope), 1, limits.SENSE_CONTEXTS)
    counts = view.selection(scope).lexicon.counts
    if method == "vectors":
        vectors = _word_vectors(view, scope)
        return lambda windows: VectorClustering(windows, vectors, counts, k)
    from lexspace.query.senses.sense_paper import PaperClustering

    if scope.space is not None:
        view.space(scope.space)
    return lambda windows: PaperClustering(windows, counts, method, k)


def most_contexts(scope: Scope, default: int = DEFAULT_CONTEXTS) -> int:
    return default if scope.senses.max_contexts is None else int(scope.senses.max_contexts)


@dataclass
class Model:
    """Senses are numbered from 1, commonest first; `labels` has 0 for a context in none."""

    word: str
    # The first and the last places of the hits that it was fitted on.
    firsts: Array
    lasts: Array
    windows: Array
    clustering: Clustering
    # Each sense's row in the space, once it has been asked for.
    rows: dict[int, Rows] = field(default_factory=dict)

    @staticmethod
    def of(sample: Hits, cluster: Callable[[Array], Clustering]) -> "Model":
        windows = sample.windows(REACH, REACH)
        return Model(sample.name, sample.firsts, sample.lasts, windows, cluster(windows))

    def __post_init__(self) -> None:
        labels = self.clustering.labels
        sizes = np.bincount(labels[labels >= 0])
        self._clusters = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        numbers = np.zeros(len(sizes) + 1, int)
        numbers[self._clusters] = self.numbers = np.arange(1, len(self._clusters) + 1)
        self.labels: Array = numbers[labels]

    def require(self, sense: int) -> int:
        if sense not in self.numbers:
            senses = counted(len(self.numbers), "sense")
            raise NotFoundError(f"{self.word!r} has {senses}, so there is no {self.word}#{sense}.")
        return sense

    def label(self, windows: Array) -> tuple[Array, Array]:
        """Each context's sense, and its score."""
        scores = np.concatenate(
            [self.clustering.scores(windows[part])[:, self._clusters] for part in blocks(len(windows), _LABELLED)]
        )
        return np.where(scores.any(axis=1), scores.argmax(axis=1) + 1, 0), scores.max(axis=1)

    def label_hits(self, hits: Hits) -> Array:
        parts = (hits.take(part).windows(REACH, REACH) for part in blocks(len(hits), _LABELLED))
        return joined(self.label(windows)[0] for windows in parts)


def model_of(view: View, hits: Hits, scope: Scope) -> Model:
    """It outlasts a slight update that leaves the sample as it was."""
    selection = view.selection(scope)
    key, asked = ("senses", view.state.outline.edition, selection.key, scope.space), (hits.name, scope.senses)

    def fit() -> Model:
        cluster, sample = clusterer(view, scope), hits.sample(most_contexts(scope))
        if (scope.senses.method or "vectors") != "vectors":
            return Model.of(sample, cluster)
        space, now = view.space(scope.space), Moment.of(selection)
        models: dict[object, tuple[Moment, Model]] = view.prepared.remembered((space.owner, key), dict)
        then, model = models.pop(asked, (now, None))
        if not model or not then.serves(now, space) or not np.array_equal(model.firsts, sample.firsts):
            then, model = now, Model.of(sample, cluster)
        models[asked] = then, model
        for oldest in list(models)[:-_KEPT_MODELS]:
            models.pop(oldest, None)
        return model

    return view.remembered((key, asked), fit)


def hits_in_sense(view: View, word: str, sense: int, scope: Scope) -> Hits:
    hits = Pattern(view, word).some_hits(scope)
    model = model_of(view, hits, scope)
    model.require(sense)
    labels = view.remembered(("labels", hits.name, scope), lambda: model.label_hits(hits))
    return replace(hits.take(labels == sense), name=f"{hits.name}#{sense}")


def tag(view: View, word: str, text: str, scope: Scope) -> list[Tag]:
    """Each line is a context of its own."""
    pattern, lexicon = Pattern(view, word), view.state.lexicon
    model, texts = model_of(view, pattern.some_hits(scope), scope), re.split(r"\r\n?|\n", text)
    lines = [tokeniser.split(line, view.settings.rule) for line in texts]
    ids, starts = lexicon.find_all(word for line in lines for word in line), offsets_of(np.array(list(map(len, lines))))
    # Until the windows have been cut, 0 is for the end of a line, and not for an unknown word.
    tokens = np.insert(np.where(ids > 0, ids, -1), starts, 0)
    firsts, lasts = pattern.in_tokens(tokens)
    if not len(firsts):
        return []
    senses, scores = model.label(windows_around(tokens, firsts, lasts, REACH, REACH).clip(min=0))
    numbers = (starts + np.arange(len(starts))).searchsorted(firsts)
    found = zip(numbers.tolist(), senses.tolist(), scores.tolist(), strict=True)
    return [Tag(line, f"{model.word}#{sense}" if sense else None, score) for line, sense, score in found]
