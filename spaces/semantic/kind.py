"""The `semantic` kind: PPMI rows under a truncated SVD, with a little from spelling."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

from lexspace import limits
from lexspace.errors import UnknownWordError, require_range
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.spaces.base import Design, Fitted, option
from lexspace.spaces.job import Job
from lexspace.spaces.scorers import DenseScorer, Scorer
from lexspace.spaces.upkeep import Folded
from lexspace.store.parses import Parses
from lexspace.store.rows import Rows
from lexspace.store.selection import Selection
from lexspace.store.spaces import Space
from lexspace.text.words import folding
from lexspace.text.words.rule import TokenRule


class SemanticScorer(DenseScorer):
    is_centred = True

    def __init__(self, space: Space, selection: Selection) -> None:
        super().__init__(space, selection.lexicon, selection.state.settings.rule, str(selection))
        self._prepared = selection.prepared

    def guess(self, word: str) -> Array:
        from lexspace.spaces.semantic.lending import Lenders

        lenders = Lenders.of(self.space, self.lexicon, self._prepared)
        vector = lenders.guess(folding.normalise(word, self.rule))[: self.space.dimensions]
        if not vector.any():
            raise UnknownWordError(
                f"{word!r} has no vector, and shares too little spelling with any word to guess one."
            )
        return vector


class Semantic(Folded):
    """`fitting` loads the compiled loops, which a query about a word has no time for."""

    shape = "dense"

    @dataclass
    class Options:
        dimensions: int = option(384, "the vectors' length.")
        seed: int = option(0, "the seed of the index vectors.")
        phrases: bool = option(False, "also give vectors to the phrases that the text uses as units.")
        spelling: float = option(0.28, "the weight of spelling; 0 for none.")

    def design(self, options: Options, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        require_range("--dimensions", options.dimensions, 1, limits.DENSE_DIMENSIONS)
        require_range("--seed", options.seed, 0, 2**63 - 1)
        require_range("--spelling", options.spelling, 0, 10)
        settings = {name: value for name, value in asdict(options).items() if value is not False}
        return Design(Space(options.dimensions, settings))

    def fit(self, job: Job, parses: Parses) -> Fitted:
        from lexspace.spaces.semantic import fitting, phrases

        fitted = fitting.fit(job)
        if job.space.settings.get("phrases"):
            fitted.basis["phrases"] = phrases.find(job)
        return fitted

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        from lexspace.spaces.semantic import fitting

        return fitting.rows(job, ids)

    def index_vectors(self, job: Job, ids: Array) -> SparseRows:
        from lexspace.spaces.semantic import fitting

        return fitting.index_vectors(job.space, job.text.words.hashes[ids])

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        return SemanticScorer(self.within(space, selection), selection)
