"""One state of the index, as arrays on a shelf. Queries need nothing else."""

from __future__ import annotations

import bisect
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lexspace.errors import NotFoundError
from lexspace.numeric.arrays import Array, joined, positions_by_id
from lexspace.store import segments
from lexspace.store.documents import Documents
from lexspace.store.files import Corpus
from lexspace.store.lexicon import Lexicon
from lexspace.store.postings import Stretches
from lexspace.store.rows import ROW_TYPES
from lexspace.store.segments import Segment
from lexspace.store.settings import Settings
from lexspace.store.shelf import Shelf
from lexspace.store.spaces import Space
from lexspace.store.strings import Strings
from lexspace.store.text import Text
from lexspace.store.vocabulary import Vocabulary

# Whole numbers as ids are padded to this length, so that they sort by their value.
_ID_DIGITS = 20


@dataclass
class Outline:
    """What a state holds beside its arrays."""

    # Documents' rows and tokens' places mean the same in all states of one edition of the cache.
    edition: str = field(default_factory=lambda: secrets.token_hex(4))
    corpora: dict[str, Corpus] = field(default_factory=dict)
    relations: list[str] = field(default_factory=list)
    # Each space as the file has it, oldest first, with the name of its type of rows.
    spaces: dict[str, dict[str, Any]] = field(default_factory=dict)
    # How many files there are with each kind of problem, and the first of each as path, outcome and reason.
    problem_totals: dict[str, int] = field(default_factory=dict)
    problems: list[tuple[str, str, str]] = field(default_factory=list)


class State:
    """It stays whole however many updates follow."""

    def __init__(self, settings: Settings, outline: Outline, shelf: Shelf) -> None:
        self.settings = settings
        self.outline = outline
        self.shelf = shelf

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.shelf)

    @property
    def lexicon(self) -> Lexicon:
        return self.vocabulary.lexicon

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.shelf)

    @cached_property
    def segments(self) -> list[Segment]:
        return segments.load(self.shelf)

    @cached_property
    def spaces(self) -> dict[str, Space]:
        found = {}
        for name, item in self.outline.spaces.items():
            prefix = f"spaces/{item['record'][0]}/"
            rows = ROW_TYPES[item["rows"]](**self.shelf.group(prefix + "rows/"))
            found[name] = Space.of(item["record"], self.shelf.group(prefix + "basis/"), rows)
        return found

    @property
    def tokens(self) -> int:
        return sum(corpus.tokens for corpus in self.outline.corpora.values())

    def space(self, name: str) -> Space:
        if name not in self.spaces:
            raise NotFoundError(f"There is no space {name!r}. The index has: {', '.join(self.spaces) or 'none'}.")
        return self.spaces[name]

    def source_of(self, space: Space) -> Space | None:
        return None if space.source is None else self.spaces[space.source]

    def spaces_behind(self) -> list[str]:
        """Those built on a space that has been refitted since."""
        sources = {name: self.source_of(space) for name, space in self.spaces.items()}
        return [name for name, source in sources.items() if source and source.fit.token != self.spaces[name].fit.source]

    def corpus(self, name: str) -> Corpus:
        corpora = self.outline.corpora
        if name not in corpora:
            raise NotFoundError(f"There is no corpus {name!r}. The index holds: {', '.join(corpora) or 'none'}.")
        return corpora[name]

    @cached_property
    def corpus_names(self) -> dict[int, str]:
        return {corpus.id: name for name, corpus in self.outline.corpora.items()}

    def places(self, ids: Array) -> Array:
        """Where some words stand, in removed documents too. Those of a single word rise."""
        return joined(segment.postings.take(*segment.postings.ranges(ids)).places for segment in self.segments)

    def text(self, stretches: Stretches, known_counts: Callable[[], Array] | None = None) -> Text:
        postings = [segment.postings for segment in self.segments]
        return Text(self.documents.tokens, stretches, self.lexicon, self.settings, postings, known_counts)

    @cached_property
    def paths(self) -> Strings:
        """The files' paths, in their order."""
        return Strings(self.shelf["files/offsets"], self.shelf["files/data"])

    def path_numbers(self, rows: Array | slice) -> Array:
        """Each document's place in `paths`; one past them for a document that belongs to no file."""
        return np.asarray(self.shelf["files/numbers"].take(self.documents.file[rows], mode="clip"))

    def path_of(self, row: int) -> str | None:
        return self.paths[self.shelf["files/numbers"][file]] if (file := self.documents.file[row]) else None

    def id_of(self, row: int) -> str:
        return self.documents.ids[row] or f"{self.path_of(row)}#{self.documents.number[row]}"

    def rows_with_own_ids(self, ids: Strings) -> Array:
        """The live documents that have one of these ids, and very rarely another."""
        hashes = np.unique(ids.hashes())
        rows = np.sort(joined(segment.rows_with(hashes) for segment in self.segments))
        return np.asarray(rows[self.documents.live[rows]])

    def rows_named(self, wanted: str) -> list[int]:
        """The live documents with this id, their own or `PATH#NUMBER`."""
        documents, (path, _, number) = self.documents, wanted.rpartition("#")
        rows = [
            row for row in self.rows_with_own_ids(Strings.of_list([wanted])).tolist() if documents.ids[row] == wanted
        ]
        place = bisect.bisect_left(range(len(self.paths)), path, key=self.paths.__getitem__)
        if number.isascii() and number.isdigit() and place < len(self.paths) and self.paths[place] == path:
            numbered = np.flatnonzero(documents.live & (documents.number == min(int(number[:19]), 2**62)))
            rows += numbered[self.path_numbers(numbered) == place].tolist()
        return sorted(set(rows))

    def order(self, rows: Array) -> Array:
        """The order by path and number; after the files come the other documents, by id and corpus."""
        documents = self.documents
        numbers = documents.number[rows]
        if len(added := np.flatnonzero(documents.file[rows] == 0)) > 1:
            import pyarrow as pa
            import pyarrow.compute as pc

            ids = documents.ids.subset(rows[added]).arrow()
            names = sorted(self.corpus_names, key=self.corpus_names.__getitem__)
            keys = {
                "value": pc.if_else(pc.ascii_is_decimal(ids), pc.ascii_lpad(ids, _ID_DIGITS, "0"), ids),
                "id": ids,
                "corpus": positions_by_id(np.array(names), 1)[documents.corpus[rows[added]]],
            }
            ordered = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
            numbers[added[ordered.to_numpy()]] = np.arange(len(added))
        return np.lexsort((numbers, self.path_numbers(rows)))
