"""The `random` kind: a word's vector is the sum of its neighbours' index vectors, exactly."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from lexspace import limits
from lexspace.errors import require_choice, require_range
from lexspace.numeric import kernels
from lexspace.numeric.arrays import Array, SparseRows, blocks, offsets_of, shortened, split_by_weight, unit
from lexspace.spaces import ternary
from lexspace.spaces import windows as counting
from lexspace.spaces.base import Design, Fit, Job, Kind, options_of
from lexspace.spaces.random.index_vectors import read_index_vectors
from lexspace.store.lexicon import hash_words
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import TokenRule
from lexspace.store.spaces import GIVEN
from lexspace.text.source import FilePath

Order = Literal["none", "direction", "position"]

_DEFAULT_DIMENSIONS = 4000
_HASHES = GIVEN + "hashes"


@dataclass
class Options:
    dimensions: int | None = None
    window: int = 2
    nonzeros: int = 4
    variance: int = 0
    seed: int = 0
    order: Order = "none"
    index_vectors: FilePath | None = None


class RandomIndexing(Kind):
    shape = "sparse"
    upkeep = "additive"

    def design(self, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Held]) -> Design:
        chosen = options_of("random", Options, options)
        design = Design(_DEFAULT_DIMENSIONS if chosen.dimensions is None else chosen.dimensions, asdict(chosen))
        if chosen.index_vectors is not None:
            words, vectors, length = read_index_vectors(chosen.index_vectors, chosen.dimensions)
            hashes = hash_words(words)
            order = np.argsort(hashes)
            design.dimensions, design.index_vectors = length, (words, vectors)
            design.given = {
                _HASHES: hashes[order],
                **{GIVEN + k: v for k, v in vectors.take(order)._asdict().items()},
            }
        require_choice("--order", chosen.order, Order)
        require_range("--dimensions", design.dimensions, 1, limits.SPARSE_DIMENSIONS)
        require_range("--window", chosen.window, 1, limits.WINDOW)
        most = min(design.dimensions, limits.NONZEROS)
        require_range("--nonzeros", chosen.nonzeros, 1, most)
        require_range("--variance", chosen.variance, 0, min(chosen.nonzeros - 1, most - chosen.nonzeros))
        del design.settings["index_vectors"], design.settings["dimensions"]
        return design

    def index_vectors(self, job: Job, ids: Array) -> SparseRows:
        space, arrays = job.held.space, job.held.arrays
        hashes = job.lexicon.hashes(ids)
        keys = ternary.seeded(hashes, space.settings["seed"])
        drawn = ternary.index_vectors(keys, space.dimensions, space.settings["nonzeros"], space.settings["variance"])
        if not len(arrays.get(_HASHES, ())):
            return drawn
        given = SparseRows(*(arrays[GIVEN + name] for name in SparseRows._fields))
        places = np.searchsorted(arrays[_HASHES], hashes).clip(max=given.height - 1)
        rows = np.where(arrays[_HASHES][places] == hashes, len(ids) + places, np.arange(len(ids)))
        return SparseRows.stack([drawn, given]).take(rows)

    def fit(self, job: Job) -> Fit:
        """Rows for rare words too: they may yet reach the minimum count."""
        return Fit({}, self.rows(job, job.admitted(np.flatnonzero(job.lexicon.counts))))

    def usage(self, job: Job, ids: Array) -> Array:
        width = job.held.space.dimensions
        parts = (
            rows.matrix.part(part)
            for rows in self.rows(job, ids)
            for part in blocks(len(rows), counting.BLOCK_ENTRIES // width + 1)
        )
        return np.concatenate([unit(shortened(part.dense(width).astype(np.float32))) for part in parts])

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        space = job.held.space
        window = space.settings["window"]
        contexts = job.admitted(np.flatnonzero(job.lexicon.counts))
        vectors = self.index_vectors(job, contexts)
        sizes = np.diff(vectors.offsets)
        # Column 0 ends a document, and the last stands for filtered words, which keep their place but add nothing.
        by_column = (offsets_of(np.pad(sizes, 1)), vectors.columns, vectors.values)
        permutations = ternary.permutations(space.dimensions, window, space.settings["order"], space.settings["seed"])
        additions = 2 * window * int(sizes.max(initial=0))

        def count(postings: counting.Postings, block: slice) -> SparseRows:
            part = postings.part(block)
            scratch, out = counting.buffers(space.dimensions, np.diff(part[1]) * additions)
            kernels.sum_index_vectors(part, by_column, permutations, scratch, out)
            return counting.filled(out)

        work = job.lexicon.counts[ids] * additions
        parts = split_by_weight(np.minimum(work, space.dimensions) + work // 8, counting.BLOCK_ENTRIES)
        column_of = counting.columns_by_id(contexts, len(job.lexicon), missing=len(contexts) + 1)
        census = counting.Census(ids, parts, column_of, space.dimensions, count, job.sample)
        found = census.over(job.around(ids, window), job.workers, lambda block, rows: Rows.sparse(ids[block], rows))
        return job.workers.counted(f"Summing {space.name}", found, parts)
