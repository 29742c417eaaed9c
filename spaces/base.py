"""What every kind of space provides. Its methods compute; they neither write nor keep state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows
from lexspace.spaces.job import Job
from lexspace.spaces.scorers import Scorer
from lexspace.store.parses import Parses
from lexspace.store.rows import Rows
from lexspace.store.selection import Selection
from lexspace.store.settings import Settings
from lexspace.store.spaces import Shape, Space
from lexspace.text.words.rule import TokenRule


def option(default: Any, meaning: str) -> Any:
    """A field of a kind's `Options`, which `space add` then takes."""
    return field(default=default, metadata={"help": meaning})


class Design(NamedTuple):
    """A new space, with whatever was read from the user's files in its basis, and any index vectors given."""

    space: Space
    index_vectors: tuple[list[str], SparseRows] | None = None


class Fitted(NamedTuple):
    """A new basis, every row under it, and any settings that fitting has decided."""

    basis: dict[str, Array]
    rows: Iterable[Rows] = ()
    settings: Mapping[str, Any] = {}


@dataclass
class Revision:
    """Rows for these `words`, in place of those that they had, and the words that lose theirs.

    The file takes `changes` instead of the rows, if there are any; they are complete once the rows are used up.
    """

    words: Array
    rows: Iterable[Rows]
    gone: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    changes: Iterable[Rows] | None = None


class Kind:
    """As it stands, a kind whose space the text does not change. `upkeep` has the two that follow the text."""

    # A dataclass of what `space add` takes for this kind.
    Options: ClassVar[Any]
    shape: ClassVar[Shape] = "none"
    # Whether a refit moves the vectors, of which users must then be told.
    drifts: ClassVar[bool] = False
    # The questions for which a space of this kind is chosen unasked, each with its rank; the lowest goes first.
    preferred_for: ClassVar[Mapping[str, int]] = {}

    def design(self, options: Any, rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
        raise NotImplementedError

    def fit(self, job: Job, parses: Parses) -> Fitted:
        """Start cold: the result depends on the text and the settings alone, but for a turn towards any held rows."""
        raise NotImplementedError

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        """These words' rows from the job's text, under the basis that is held."""
        raise NotImplementedError

    def index_vectors(self, job: Job, ids: Array) -> SparseRows | None:
        return None

    def absorb(self, job: Job, sign: int) -> Revision | None:
        """Take in the job's text as it is added, or with a sign of -1 as it is removed."""
        return None

    def is_due(self, space: Space, settings: Settings) -> bool:
        """Whether the text has changed so much that the space is to be fitted again."""
        return False

    def refresh(self, job: Job, churn: Array, touched: Array | None) -> Revision | None:
        """Make the space current, once the text has settled. `touched` has the changed words, if they are known."""
        return None

    def verify(self, job: Job, churn: Array, *, is_current: bool) -> tuple[bool, str]:
        """Whether the rows are what the text gives, and how that was found."""
        return True, "the file and the read cache agree"

    def scorer(self, space: Space, selection: Selection) -> Scorer:
        """The space as queries see it, from the selected documents alone."""
        raise NotImplementedError

    def size(self, space: Space, selection: Selection) -> int | None:
        """How many words the space has, if that is quick to say."""
        return int(np.count_nonzero(self.scorer(space, selection).live))
