"""A word's senses: sample its contexts, cluster them, and describe or apply the clusters."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lexspace import limits
from lexspace.errors import NotFoundError, require_choice, require_range
from lexspace.numeric.arrays import Array, blocks, concatenated_ranges, mix, offsets_of, shortened, unit
from lexspace.numeric.association import log_likelihood
from lexspace.query.evidence import occurrences
from lexspace.query.evidence.occurrences import Occurrences
from lexspace.query.options import Scope, SenseMethod
from lexspace.query.results import Sense, Tag
from lexspace.query.senses.sense_model import OFFSETS, REACH, Clustering, VectorClustering
from lexspace.query.view import View
from lexspace.store import files
from lexspace.text import tokeniser

DEFAULT_CONTEXTS = 2_000

_SAMPLING_OFFSETS = np.array([-9, -3, -1, 1, 2, 7])
_TELLING_WORDS, _EXAMPLES, _EXAMPLE_WIDTH = 10, 3, 70
_CENTRING_WORDS = 2_000
_LABELLED = 2_000


def _lowest(words: Array, keys: Array, most: int) -> Array:
    """For each word, the places of its lowest keys, in order."""
    order = np.argsort(words.astype(np.uint64) << np.uint64(32) | keys >> np.uint64(32), kind="stable")
    starts = np.flatnonzero(np.diff(words[order], prepend=-1))
    return np.asarray(order[concatenated_ranges(starts, np.diff(starts, append=len(words)).clip(max=most))])


def sample(view: View, ids: Array, corpus: str | None, most: int) -> Iterator[Occurrences]:
    """Up to `most` occurrences of each word, by rising id. The choice follows the text, not the order of files."""
    lexicon = view.published.lexicon
    hashes = view.remembered("hashes", lambda: np.append(lexicon.hashes(np.arange(len(lexicon))), np.uint64(0)))
    wanted = np.zeros(len(hashes), bool)
    wanted[ids] = True
    parts, keys = [], []
    for tokens in view.tokens(view.files(corpus)):
        positions = np.flatnonzero(wanted.take(tokens.ids))
        around = occurrences.windows_at(tokens.ids, occurrences.document_offsets(tokens), positions, _SAMPLING_OFFSETS)
        hashed = mix(hashes.take(around) @ (2 * np.arange(len(_SAMPLING_OFFSETS), dtype=np.uint64) + 1))
        chosen = _lowest(tokens.ids[positions], hashed, most)
        parts.append(occurrences.at(tokens, positions[chosen], REACH))
        keys.append(hashed[chosen])
    if parts:
        found = Occurrences.join(parts)
        found = found.take(_lowest(found.windows[:, REACH], np.concatenate(keys), most))
        for start, stop in np.searchsorted(found.windows[:, REACH], [np.sort(ids), np.sort(ids) + 1]).T:
            yield found.take(slice(start, stop))


def _word_vectors(view: View, name: str | None) -> Callable[[Array], Array]:
    space = view.vector_space(name, None, "questions about senses")
    slots_by_id = view.slots_by_id(space)
    # Raw counts all point much the same way until their common direction is taken out.
    centre = (
        0
        if space.space.kind == "semantic"
        else unit(shortened(space.vectors(space.ranked(_CENTRING_WORDS)))).mean(axis=0)
    )

    def vectors(ids: Array) -> Array:
        slots = slots_by_id.take(ids, mode="clip")
        found = [
            unit(unit(shortened(space.vectors(slots[part].clip(min=0)))) - centre) for part in space.in_blocks(slots)
        ]
        return np.asarray(np.concatenate(found) * (slots >= 0)[:, None], np.float32)

    return vectors


def clusterer(view: View, scope: Scope, options: Mapping[str, Any]) -> Callable[[Array], Clustering]:
    """Check the options, and give the function from contexts to their clusters."""
    method, k = options.get("method") or "vectors", options.get("k")
    require_choice("--method", method, SenseMethod)
    require_range("-k", 1 if k is None else k, 1, limits.SENSES)
    require_range("--max-contexts", most_contexts(options), 1, limits.SENSE_CONTEXTS)
    counts = view.lexicon(scope.corpus).counts
    if method == "vectors":
        vectors = _word_vectors(view, scope.space)
        return lambda windows: VectorClustering(windows, vectors, counts, k)
    from lexspace.query.senses.sense_paper import PaperClustering

    if scope.space is not None:
        view.held(scope.space)
    return lambda windows: PaperClustering(windows, counts, method, k)


def most_contexts(options: Mapping[str, Any], default: int = DEFAULT_CONTEXTS) -> int:
    return default if options.get("max_contexts") is None else int(options["max_contexts"])


@dataclass
class Model:
    """Senses are numbered from 1, commonest first; `labels` has 0 for a context in none."""

    word: str
    found: Occurrences
    clustering: Clustering

    def __post_init__(self) -> None:
        labels = self.clustering.labels
        sizes = np.bincount(labels[labels >= 0])
        self._clusters = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        numbers = np.zeros(len(sizes) + 1, int)
        numbers[self._clusters] = self.numbers = np.arange(1, len(self._clusters) + 1)
        self.labels: Array = numbers[labels]

    def require(self, sense: int) -> int:
        if sense not in self.numbers:
            size = len(self.numbers)
            raise NotFoundError(
                f"{self.word!r} has {size} sense{'s' * (size != 1)}, so there is no {self.word}#{sense}."
            )
        return sense

    def label(self, windows: Array) -> tuple[Array, Array]:
        """Each context's sense, and its score."""
        scores = np.concatenate(
            [self.clustering.scores(windows[part])[:, self._clusters] for part in blocks(len(windows), _LABELLED)]
        )
        return np.where(scores.any(axis=1), scores.argmax(axis=1) + 1, 0), scores.max(axis=1)


def model_of(view: View, word: str, scope: Scope, options: Mapping[str, Any]) -> Model:
    target = view.word_id(word, scope.corpus)

    def fit() -> Model:
        cluster = clusterer(view, scope, options)
        found = next(sample(view, np.array([target]), scope.corpus, most_contexts(options)), None)
        if found is None or not len(found.file):
            raise NotFoundError(f"{word!r} has just been removed from the index.")
        return Model(view.published.lexicon.word(target), found, cluster(found.windows))

    return view.remembered(
        ("senses", target, scope, *(options.get(name) for name in ("k", "method", "max_contexts"))), fit
    )


def _telling_words(view: View, model: Model, sense: int, corpus: str | None) -> list[str]:
    """By log-likelihood against the corpus, among the words that lean to this sense."""
    lexicon, windows = view.lexicon(corpus), np.sort(model.found.windows, axis=1)
    windows[:, 1:] *= windows[:, 1:] != windows[:, :-1]
    inside = model.labels == sense
    ids, uses = np.unique(windows[inside], return_counts=True)
    kept = (ids > 0) & (ids < len(lexicon)) & (ids != model.found.windows[0, REACH])
    ids, uses = ids[kept], uses[kept]
    everywhere = np.bincount(windows.ravel())[ids]
    scores = (
        log_likelihood(uses, uses.sum(), lexicon.counts[ids].clip(min=uses), lexicon.counts.sum() + uses.sum())
        * (uses / everywhere) ** 2
    )
    scores[uses / everywhere < inside.mean()] = -np.inf
    best = sorted(zip((-scores).tolist(), lexicon.words(ids), strict=True))[:_TELLING_WORDS]
    return [word for score, word in best if score < np.inf]


def describe(view: View, word: str, name: str | None, corpus: str | None, options: Mapping[str, Any]) -> list[Sense]:
    model = model_of(view, word, Scope(name, corpus), options)
    total = view.lexicon(corpus).counts[view.word_id(word, corpus)]
    certainty = model.label(model.found.windows)[1].round(2)
    # The surest contexts; among them the sample's own order, which is as good as random.
    order = np.argsort(-certainty, kind="stable")
    telling = {sense: _telling_words(view, model, sense, corpus) for sense in model.numbers.tolist()}
    rows = []
    with view.database.read() as session:
        paths = {record.id: record.path for record in files.load_files(session)}
        for sense in model.numbers.tolist():
            shown = model.found.take(order[model.labels[order] == sense][: 2 * _EXAMPLES])
            lines = (
                f"{line.left}{line.word}{line.right}"
                for line in occurrences.cite(session, shown, paths, view.settings.tokens, _EXAMPLE_WIDTH)
            )
            share = float((model.labels == sense).mean())
            rows.append(
                Sense(
                    f"{model.word}#{sense}",
                    share,
                    round(share * total),
                    telling[sense],
                    list(dict.fromkeys(lines))[:_EXAMPLES],
                )
            )
    return rows


def tag(
    view: View, word: str, text: str, name: str | None, corpus: str | None, options: Mapping[str, Any]
) -> list[Tag]:
    """Each line is a context of its own."""
    model = model_of(view, word, Scope(name, corpus), options)
    lexicon = view.published.lexicon
    lines = [
        tokeniser.split(line, view.settings.tokens)
        for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    ]
    ids, starts = (
        lexicon.find_all(token for line in lines for token in line),
        offsets_of(np.array(list(map(len, lines)))),
    )
    positions = np.flatnonzero(ids == lexicon.find(model.word))
    if not len(positions):
        return []
    senses, scores = model.label(occurrences.windows_at(ids, starts, positions, OFFSETS))
    found = zip(np.searchsorted(starts, positions, "right").tolist(), senses.tolist(), scores.tolist(), strict=True)
    return [Tag(line, f"{model.word}#{sense}" if sense else None, score) for line, sense, score in found]
