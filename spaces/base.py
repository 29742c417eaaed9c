"""What every kind of space provides, and what it is given to work from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from lexspace.errors import UsageError
from lexspace.ingest import stream
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.numeric.workers import Workers
from lexspace.store.lexicon import Lexicon, hash_words
from lexspace.store.passages import Opener, Tokens
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import Settings, TokenRule
from lexspace.store.spaces import GIVEN, Shape
from lexspace.text import source, tokeniser

T = TypeVar("T")

# A folded row is refreshed once its word's tokens, added plus removed, exceed this share of its count.
STALE_SHARE = 0.05
# A basis is refitted once all tokens added plus removed exceed this share of those it was fitted on.
REFIT_SHARE = 0.125

INCLUDED, EXCLUDED = GIVEN + "included", GIVEN + "excluded"


def admitted(held: Held, lexicon: Lexicon, ids: Array) -> Array:
    """The ids that pass the space's word filters."""
    for name, wanted in ((INCLUDED, True), (EXCLUDED, False)):
        if name in held.arrays:
            ids = ids[np.isin(lexicon.hashes(ids), held.arrays[name]) == wanted]
    return ids


@dataclass
class Job:
    """One space as it stands, and the text to compute it from. The lexicon's counts are that text's."""

    held: Held
    lexicon: Lexicon
    settings: Settings
    workers: Workers
    text: stream.Text
    opener: Opener
    other: Callable[[str], Held]
    # For an estimate: about this many of a word's occurrences are enough.
    sample: int | None = None

    def admitted(self, ids: Array) -> Array:
        return admitted(self.held, self.lexicon, ids)

    def around(self, ids: Array, reach: int) -> Iterator[stream.Segment]:
        """Text that holds every window of these words: all of it, unless they are a small part."""
        counts = self.lexicon.counts
        few = 0 < counts[ids].sum() * (2 * reach + 1) < counts.sum() // 2
        return self.text(stream.Focus(ids, reach) if few else None)

    def vocabulary(self) -> Array:
        """The words that have a vector, by rising id."""
        return self.admitted(np.flatnonzero(self.lexicon.counts >= self.held.space.min_count))


def text_of(chunks: Callable[[], Iterable[Tokens]], workers: Workers) -> stream.Text:
    return lambda focus: stream.segments(chunks(), workers.segment_tokens, focus)


@dataclass
class Design:
    """A new space's dimensions and settings, with whatever was read from the user's files."""

    dimensions: int
    settings: dict[str, Any]
    min_count: int = 5
    given: dict[str, Array] = field(default_factory=dict)
    index_vectors: tuple[list[str], SparseRows] | None = None


class Fit(NamedTuple):
    """A new basis, and every row under it."""

    arrays: dict[str, Array]
    rows: Iterable[Rows]


class Kind:
    """A kind of space. Its methods compute; they neither write nor keep state."""

    shape: ClassVar[Shape] = "listed"
    # `folded` rows are recomputed when stale, `additive` rows take each change exactly, `none` need nothing.
    upkeep: ClassVar[Literal["folded", "additive", "none"]] = "none"

    def design(self, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Held]) -> Design:
        raise NotImplementedError

    def fit(self, job: Job) -> Fit:
        """Start cold: the result depends on the text and the settings alone, but for a turn towards any held rows."""
        raise NotImplementedError

    def rows(self, job: Job, ids: Array) -> Iterator[Rows]:
        """These words' rows from the job's text, under the basis that is held."""
        raise NotImplementedError

    def usage(self, job: Job, ids: Array) -> Array:
        """For kinds with vectors: these words' unit vectors from the job's text alone, or zeros for absent words."""
        raise NotImplementedError

    def index_vectors(self, job: Job, ids: Array) -> SparseRows | None:
        return None


def options_of(kind: str, options_type: type[T], options: Mapping[str, Any]) -> T:
    """Fill in a kind's options, and refuse by name any that belong to another."""
    known = {item.name for item in fields(options_type)}  # type: ignore[arg-type]
    for name in sorted(options.keys() - known):
        raise UsageError(f"--{name.replace('_', '-')} does not apply to a {kind} space.")
    return options_type(**options)


def read_word_list(path: source.FilePath, rule: TokenRule) -> list[str]:
    """One word a line, as the index spells them."""
    words = (line.strip(tokeniser.ASCII_SPACE) for line in source.read_lines(path))
    return list(dict.fromkeys(tokeniser.normalise(word, rule) for word in words if word))


def word_filters(included: Iterable[str] | None, excluded: Iterable[str] | None) -> dict[str, Array]:
    """Filters as a space keeps them."""
    lists = {INCLUDED: included, EXCLUDED: excluded}
    return {name: hash_words(list(words)) for name, words in lists.items() if words is not None}
