"""A word's senses: sample its contexts, cluster them, and describe or apply the clusters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import NotFoundError, counted, require_choice, require_range
from lexspace.numeric.arrays import Array, blocks, offsets_of, shortened, unit
from lexspace.numeric.association import log_likelihood
from lexspace.query.evidence import citing
from lexspace.query.options import Names, Scope, SenseMethod
from lexspace.query.senses.sense_model import REACH, Clustering, VectorClustering
from lexspace.query.view import Moment, View
from lexspace.results import Sense, Tag
from lexspace.store.lexicon import Lexicon
from lexspace.store.state import State
from lexspace.store.text import context_keys, windows_at
from lexspace.text.words import tokeniser

DEFAULT_CONTEXTS = 2_000

_SAMPLING_OFFSETS = np.array([-9, -3, -1, 1, 2, 7])
_TELLING_WORDS, _EXAMPLES, _EXAMPLE_WIDTH = 10, 3, 70
_CENTRING_WORDS = 2_000
_LABELLED = 2_000
_KEPT_MODELS = 16


def contexts_at(tokens: Array, places: Array) -> Array:
    return windows_at(tokens, places, REACH, REACH)


def sample(state: State, places: Array, most: int) -> Array:
    """Up to `most` of a word's places. The choice and its order follow the text, not the order in which that came."""
    keys = context_keys(state.documents.tokens, state.lexicon, places, _SAMPLING_OFFSETS)
    chosen = (
        np.flatnonzero(keys <= np.partition(keys, most - 1)[most - 1]) if len(keys) > most else np.arange(len(keys))
    )
    chosen = chosen[citing.in_order(state, places[chosen])]
    return np.asarray(places[chosen[np.argsort(keys[chosen], kind="stable")[:most]]])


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


def clusterer(view: View, scope: Scope, options: Mapping[str, Any]) -> Callable[[Array], Clustering]:
    """Check the options, and give the function from contexts to their clusters."""
    method, k = options.get("method") or "vectors", options.get("k")
    require_choice("--method", method, SenseMethod)
    require_range("-k", 1 if k is None else k, 1, limits.SENSES)
    require_range("--max-contexts", most_contexts(options), 1, limits.SENSE_CONTEXTS)
    counts = view.selection(scope).lexicon.counts
    if method == "vectors":
        vectors = _word_vectors(view, scope)
        return lambda windows: VectorClustering(windows, vectors, counts, k)
    from lexspace.query.senses.sense_paper import PaperClustering

    if scope.space is not None:
        view.space(scope.space)
    return lambda windows: PaperClustering(windows, counts, method, k)


def most_contexts(options: Mapping[str, Any], default: int = DEFAULT_CONTEXTS) -> int:
    return default if options.get("max_contexts") is None else int(options["max_contexts"])


@dataclass
class Model:
    """Senses are numbered from 1, commonest first; `labels` has 0 for a context in none."""

    word: str
    places: Array
    windows: Array
    clustering: Clustering
    # Each sense's vector, once it has been asked for.
    vectors: dict[int, Array] = field(default_factory=dict)

    @staticmethod
    def of(state: State, word: int, places: Array, cluster: Callable[[Array], Clustering]) -> "Model":
        windows = contexts_at(state.documents.tokens, places)
        return Model(state.lexicon.word(word), places, windows, cluster(windows))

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


def model_of(view: View, word: str, scope: Scope, options: Mapping[str, Any]) -> Model:
    """It outlasts a slight update that leaves the word's sample as it was."""
    target, selection = view.word_id(word, scope), view.selection(scope)
    key = ("senses", view.state.outline.edition, selection.key, scope.space)
    asked = (target, *(options.get(name) for name in ("k", "method", "max_contexts")))

    def fit() -> Model:
        cluster = clusterer(view, scope, options)
        places = sample(view.state, view.places(target, scope), most_contexts(options))
        if (options.get("method") or "vectors") != "vectors":
            return Model.of(view.state, target, places, cluster)
        space, now = view.space(scope.space), Moment.of(selection)
        models: dict[object, tuple[Moment, Model]] = view.prepared.remembered((space.owner, key), dict)
        then, model = models.pop(asked, (now, None))
        if not model or not then.serves(now, space) or not np.array_equal(model.places, places):
            then, model = now, Model.of(view.state, target, places, cluster)
        models[asked] = then, model
        for oldest in list(models)[:-_KEPT_MODELS]:
            models.pop(oldest, None)
        return model

    return view.remembered((key, asked), fit)


def _telling_words(lexicon: Lexicon, model: Model, sense: int) -> list[str]:
    """By log-likelihood against the corpus, among the words that lean to this sense."""
    windows = np.sort(model.windows, axis=1)
    windows[:, 1:] *= windows[:, 1:] != windows[:, :-1]
    inside = model.labels == sense
    ids, uses = np.unique(windows[inside], return_counts=True)
    kept = (ids > 0) & (ids != model.windows[0, REACH])
    ids, uses = ids[kept], uses[kept]
    everywhere = np.bincount(windows.ravel())[ids]
    scores = (
        log_likelihood(uses, uses.sum(), lexicon.counts[ids].clip(min=uses), lexicon.counts.sum() + uses.sum())
        * (uses / everywhere) ** 2
    )
    scores[uses / everywhere < inside.mean()] = -np.inf
    best = sorted(zip((-scores).tolist(), lexicon.words(ids), strict=True))[:_TELLING_WORDS]
    return [word for score, word in best if score < np.inf]


def describe(view: View, word: str, scope: Scope, options: Mapping[str, Any], show: Names) -> list[Sense]:
    model, lexicon = model_of(view, word, scope, options), view.selection(scope).lexicon
    total = lexicon.counts[lexicon.find(model.word)]
    # The surest contexts; among them the sample's own order, which is as good as random.
    order = np.argsort(-model.label(model.windows)[1].round(2), kind="stable")
    rows = []
    for sense in model.numbers.tolist():
        lines: dict[str, int] = {}
        for place in model.places[order[model.labels[order] == sense][: 2 * _EXAMPLES]].tolist():
            line = citing.cite(view.state, place, _EXAMPLE_WIDTH)
            lines.setdefault(f"{line.left}{line.word}{line.right}", place)
        examples, share = list(lines)[:_EXAMPLES], float((model.labels == sense).mean())
        cited = view.state.documents.rows_at(np.array([lines[example] for example in examples]))
        sources = [citing.source_of(view.state, row) for row in cited.tolist()]
        metas = citing.shown_fields(view.state, [source["meta"] for source in sources], show)
        sources = [{**source, "meta": meta} for source, meta in zip(sources, metas, strict=True)]
        words = _telling_words(lexicon, model, sense)
        rows.append(Sense(f"{model.word}#{sense}", share, round(share * total), words, examples, sources))
    return rows


def tag(view: View, word: str, text: str, scope: Scope, options: Mapping[str, Any]) -> list[Tag]:
    """Each line is a context of its own."""
    model, lexicon = model_of(view, word, scope, options), view.state.lexicon
    texts = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [tokeniser.split(line, view.settings.rule) for line in texts]
    ids = lexicon.find_all(token for line in lines for token in line)
    starts, places = offsets_of(np.array(list(map(len, lines)))), np.flatnonzero(ids == lexicon.find(model.word))
    if not len(places):
        return []
    # Unknown words have the id 0 too, so here it cannot mark the end of a line.
    numbers, around = starts.searchsorted(places, "right"), places[:, None] + np.arange(-REACH, REACH + 1)
    inside = (around >= starts[numbers - 1, None]) & (around < starts[numbers, None])
    senses, scores = model.label(ids.take(around, mode="clip") * inside)
    found = zip(numbers.tolist(), senses.tolist(), scores.tolist(), strict=True)
    return [Tag(line, f"{model.word}#{sense}" if sense else None, score) for line, sense, score in found]
