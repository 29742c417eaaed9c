"""The `density` kind, which rests on a semantic space."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import ClassVar

from lexspace import limits
from lexspace.errors import InputError, require_range
from lexspace.numeric.arrays import Array
from lexspace.spaces.base import Design, Fitted, option
from lexspace.spaces.density.measurement import DensityScorer
from lexspace.spaces.job import Job
from lexspace.spaces.scorers import Scorer
from lexspace.spaces.upkeep import Folded
from lexspace.store.parses import Parses
from lexspace.store.rows import Rows
from lexspace.store.selection import Selection
from lexspace.store.spaces import DEFAULT_SPACE, Space
from lexspace.text.words.rule import TokenRule

_DIMENSIONS = 256


class Density(Folded):
    shape = "factor"
    preferred_for: ClassVar = {"operators": 1}

    @dataclass
    class Options:
        dimensions: int | None = option(None, f"how many of the source's to use. Default: up to {_DIMENSIONS}.")
        rank: int = option(10, "components kept for each word.")
        source: str | None = option(None, f"the semantic space to build on. Default: {DEFAULT_SPACE}.")

    def design(self, options: Options, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        semantic = [name for name, space in spaces.items() if space.kind == "semantic"]
        source = options.source or (DEFAULT_SPACE if DEFAULT_SPACE in semantic else next(iter(semantic), None))
        if source is None or source not in semantic:
            raise InputError(
                f"A density space is built on a semantic one, named by --source. "
                f"The index has: {', '.join(semantic) or 'none'}."
            )
        base = spaces[source]
        dimensions = min(_DIMENSIONS, base.dimensions) if options.dimensions is None else options.dimensions
        require_range("--dimensions", dimensions, 2, base.dimensions)
        require_range("--rank", options.rank, 1, limits.DENSITY_RANK)
        return Design(Space(dimensions, asdict(replace(options, source=source)), base.min_count))

    def fit(self, job: Job, parses: Parses) -> Fitted:
        from lexspace.spaces.density import fitting

        return fitting.fit(job)

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        from lexspace.spaces.density import fitting

        return fitting.rows(job, ids)

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        rule = selection.state.settings.rule
        return DensityScorer(self.within(space, selection), selection.lexicon, rule, str(selection))
