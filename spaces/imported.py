"""Vectors from a file. They bring their own words, which keep their case and have no counts."""

from collections.abc import Mapping
from dataclasses import dataclass

from lexspace.errors import UsageError
from lexspace.spaces.base import Design, Fitted, Kind
from lexspace.spaces.job import Job
from lexspace.spaces.scorers import DenseScorer, Scorer, SparseScorer
from lexspace.store.lexicon import Lexicon
from lexspace.store.parses import Parses
from lexspace.store.rows import EntryRows
from lexspace.store.selection import Selection
from lexspace.store.spaces import Space
from lexspace.text.words.rule import WORDS, TokenRule


class Imported(Kind):
    shape = "listed"

    @dataclass
    class Options:
        dimensions: int = 0
        format: str = ""

    def design(self, options: Options, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        if not options.format:
            raise UsageError("Vectors from a file come in by `lexspace import FILE --space NAME`.")
        return Design(Space(options.dimensions, {"format": options.format}, min_count=0))

    def fit(self, job: Job, parses: Parses) -> Fitted:
        raise UsageError(f"The space {job.space.name!r} was imported, so it has no text to be refitted on.")

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        if selection.corpus is not None or selection.where is not None:
            raise UsageError(f"The space {space.name!r} was imported, so it has no vectors by corpus or by --where.")
        scorer = SparseScorer if isinstance(space.rows, EntryRows) else DenseScorer
        # Its lexicon is sorted once, and outlasts every update.
        return selection.prepared.remembered(
            ("imported", space.owner, selection.state.outline.edition),
            lambda: scorer(space, Lexicon.of_arrays(space.basis), WORDS, "the space", counted=False),
        )
