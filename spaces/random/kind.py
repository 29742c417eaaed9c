"""The `random` kind: a word's vector is the sum of its neighbours' index vectors, exactly."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from lexspace import limits
from lexspace.errors import require_choice, require_range
from lexspace.numeric.arrays import Array, SparseRows, offsets_of, split_by_weight
from lexspace.spaces import ternary
from lexspace.spaces.base import Design, option
from lexspace.spaces.job import BLOCK_ENTRIES, Job
from lexspace.spaces.scorers import Scorer, SparseScorer
from lexspace.spaces.upkeep import Additive
from lexspace.store.lexicon import hash_words
from lexspace.store.rows import EntryRows
from lexspace.store.selection import Selection
from lexspace.store.spaces import GIVEN, Space
from lexspace.text.source import FilePath
from lexspace.text.words.rule import TokenRule

if TYPE_CHECKING:
    from lexspace.numeric.windows import Windows

Order = Literal["none", "direction", "position"]

_DEFAULT_DIMENSIONS = 4000
_HASHES = GIVEN + "hashes"


class RandomScorer(SparseScorer):
    def require_index_vectors(self) -> None:
        return


class RandomIndexing(Additive):
    preferred_for: ClassVar = {"index vectors": 1}

    @dataclass
    class Options:
        dimensions: int | None = option(None, f"the vectors' length. Default: {_DEFAULT_DIMENSIONS}.")
        window: int = option(2, "tokens on each side.")
        nonzeros: int = option(4, "non-zero numbers in an index vector.")
        variance: int = option(0, "how far that number may vary either way.")
        seed: int = option(0, "the seed of the index vectors.")
        order: Order = option("none", "encode the side of a neighbour, or its position.")
        index_vectors: FilePath | None = option(None, "saved index vectors, ours or S-Space's.")

    def design(self, options: Options, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        dimensions = _DEFAULT_DIMENSIONS if options.dimensions is None else options.dimensions
        basis, given = {}, None
        if options.index_vectors is not None:
            from lexspace.spaces.random.index_vectors import read_index_vectors

            words, vectors, dimensions = read_index_vectors(options.index_vectors, options.dimensions)
            hashes, given = hash_words(words), (words, vectors)
            order = np.argsort(hashes)
            basis = {_HASHES: hashes[order], **{GIVEN + k: v for k, v in vectors.take(order)._asdict().items()}}
        require_choice("--order", options.order, Order)
        require_range("--dimensions", dimensions, 1, limits.SPARSE_DIMENSIONS)
        require_range("--window", options.window, 1, limits.WINDOW)
        require_range("--seed", options.seed, 0, 2**63 - 1)
        most = min(dimensions, limits.NONZEROS)
        require_range("--nonzeros", options.nonzeros, 1, most)
        require_range("--variance", options.variance, 0, min(options.nonzeros - 1, most - options.nonzeros))
        settings = {
            name: value for name, value in asdict(options).items() if name not in ("index_vectors", "dimensions")
        }
        return Design(Space(dimensions, settings, basis=basis), given)

    def index_vectors(self, job: Job, ids: Array) -> SparseRows:
        space, basis = job.space, job.space.basis
        hashes = job.text.words.hashes[ids]
        keys = ternary.seeded(hashes, space.settings["seed"])
        drawn = ternary.index_vectors(keys, space.dimensions, space.settings["nonzeros"], space.settings["variance"])
        if not len(basis.get(_HASHES, ())):
            return drawn
        given = SparseRows(*(basis[GIVEN + name] for name in SparseRows._fields))
        places = np.searchsorted(basis[_HASHES], hashes).clip(max=given.height - 1)
        is_given = basis[_HASHES][places] == hashes
        rows = np.where(is_given, len(ids) + np.cumsum(is_given) - 1, np.arange(len(ids)))
        return SparseRows.stack([drawn, given.take(places[is_given])]).take(rows)

    def rows(self, job: Job, ids: Array) -> Iterator[EntryRows]:
        from lexspace.numeric import windows

        space, window = job.space, job.space.settings["window"]
        contexts = job.admitted(job.text.words_in_reach(window))
        vectors = self.index_vectors(job, contexts)
        sizes = np.diff(vectors.offsets)
        # Column 0 ends a document, and the last stands for filtered words, which keep their place but add nothing.
        by_column = vectors._replace(offsets=offsets_of(np.pad(sizes, 1)))
        column_of = windows.columns_by_id(contexts, len(job.lexicon), missing=len(contexts) + 1)
        permutations = ternary.permutations(space.dimensions, window, space.settings["order"], space.settings["seed"])
        additions = 2 * window * int(sizes.max(initial=0))

        def summed(block: slice, found: "Windows") -> EntryRows:
            return EntryRows.of(ids[block], windows.summed_vectors(found, by_column, permutations, additions))

        work = job.lexicon.counts[ids] * additions
        parts = split_by_weight(np.minimum(work, space.dimensions) + work // 8, BLOCK_ENTRIES)
        return job.over_windows("Summing", ids, parts, column_of, summed)

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        rule = selection.state.settings.rule
        return RandomScorer(self.within(space, selection), selection.lexicon, rule, str(selection))
