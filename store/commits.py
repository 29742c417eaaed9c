"""What one transaction writes to the file. The draft of the cache holds all of it already."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array, SparseRows
from lexspace.store import counts, files, spaces
from lexspace.store.draft import Draft
from lexspace.store.files import CatalogueChange
from lexspace.store.rows import Rows
from lexspace.store.session import Session
from lexspace.store.spaces import Space
from lexspace.store.strings import Strings
from lexspace.store.vocabulary import Tally

if TYPE_CHECKING:
    import pyarrow as pa

_LISTED_FILES = 200


def no_ids() -> Array:
    return np.zeros(0, np.int64)


class CorpusCounts(NamedTuple):
    """`pairs` are signed changes, or with `are_all` every pair of the corpus."""

    corpus: int
    tally: Tally
    pairs: Iterable[pa.Table]
    are_all: bool


@dataclass
class TextWrite:
    """Documents by their rows in the draft, and the words that come into use and fall out of it."""

    added: Array
    removed: Array
    renumbered: Array
    new_words: Array
    gone_words: Array
    counts: list[CorpusCounts]


@dataclass
class SpaceWrite:
    """`rows` are stored after those of `deleted` have gone. With `is_new` nothing stays from before."""

    space: Space
    rows: Iterable[Rows] = ()
    is_new: bool = False
    deleted: Array = field(default_factory=no_ids)
    # The words that gain an index vector, those vectors, and the words that lose theirs.
    index_vectors: tuple[Array, SparseRows, Array] | None = None
    given_vectors: tuple[list[str], SparseRows] | None = None


@dataclass
class Commit:
    text: TextWrite | None = None
    catalogue: CatalogueChange = field(default_factory=CatalogueChange)
    spaces: list[SpaceWrite] = field(default_factory=list)
    dropped: list[Space] = field(default_factory=list)


def _save_text(session: Session, draft: Draft, text: TextWrite, mapper: Callable[..., Iterator[Any]]) -> None:
    from lexspace.store import passages

    passages.delete(session, draft.documents, text.removed)
    passages.renumber(session, draft.documents, text.renumbered)
    passages.append(session, draft, text.added, mapper)
    counts.save_words(session, draft.lexicon.spellings, text.new_words, text.gone_words)
    corpora = {corpus.id: corpus for corpus in draft.outline.corpora.values()}
    for number, tally, pairs, are_all in text.counts:
        if len(tally.words):
            counts.append_tally(session, number, tally)
        if are_all:
            corpora[number].pairs, corpora[number].pair_changes = counts.replace_pairs(session, number, pairs), 0
        else:
            corpora[number].pair_changes += counts.append_pair_changes(session, number, pairs)


def _save_space(session: Session, write: SpaceWrite) -> None:
    from lexspace.store import vectors

    if write.is_new:
        spaces.clear(session, write.space)
        spaces.save_space(session, write.space)
        vectors.save_basis(session, write.space)
    vectors.delete(session, write.space, write.deleted)
    vectors.append(session, write.space, write.rows)
    if write.index_vectors:
        vectors.save_index_vectors(session, write.space, *write.index_vectors)
    if write.given_vectors:
        vectors.save_given_vectors(session, write.space, *write.given_vectors)


def describe_files(session: Session, draft: Draft) -> None:
    """Put in the draft what queries and `status` need to know of the files."""
    table, totals = files.paths_in_order(session), files.count_by_corpus(session)
    draft.set_paths(table["id"].to_numpy(), Strings.of(table["path"]))
    for corpus in draft.outline.corpora.values():
        corpus.files = totals.get(corpus.id, 0)
    troubles = files.troubles(session, _LISTED_FILES)
    draft.outline.problem_totals = {outcome: total for _, outcome, _, total in troubles}
    draft.outline.problems = [(path, outcome, why) for path, outcome, why, _ in troubles if outcome != "removed"]


def save(session: Session, draft: Draft, commit: Commit, mapper: Callable[..., Iterator[Any]]) -> None:
    if commit.text:
        _save_text(session, draft, commit.text, mapper)
    if commit.catalogue:
        files.save(session, commit.catalogue)
        describe_files(session, draft)
    if commit.text or commit.catalogue:
        corpora = sorted(draft.outline.corpora.items())
        draft.outline.corpora = {name: corpus for name, corpus in corpora if corpus.files or corpus.documents}
        files.save_corpora(session, draft.outline.corpora)
    for write in commit.spaces:
        _save_space(session, write)
    for space in commit.dropped:
        spaces.drop(session, space)
