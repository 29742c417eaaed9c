"""One published state of an index, as the queries see it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from lexspace.errors import NotFoundError, UnknownWordError, UsageError
from lexspace.numeric.arrays import Array, padded
from lexspace.spaces.scorers import DenseSpace, SparseSpace, VectorSpace, WordSpace
from lexspace.store import counts, files, passages
from lexspace.store.cache import Published
from lexspace.store.database import Database
from lexspace.store.files import FileRecord
from lexspace.store.lexicon import Lexicon
from lexspace.store.rows import Held, Rows
from lexspace.store.spaces import DEFAULT_SPACE
from lexspace.text import tokeniser

if TYPE_CHECKING:
    from lexspace.spaces.base import Job

T = TypeVar("T")

_REMEMBERED = 64


class View:
    def __init__(self, database: Database, published: Published) -> None:
        self.database = database
        self.published = published
        self.settings = published.settings
        self.corpora: dict[str, int] = {name: number for name, number, *_ in published.catalogue["corpora"]}
        self._remembered: dict[object, Any] = {}
        self._lock = threading.Lock()

    def remembered(self, key: object, compute: Callable[[], T]) -> T:
        """Keep a result for the next queries on this state."""
        with self._lock:
            if key in self._remembered:
                value: T = self._remembered.pop(key)
                self._remembered[key] = value
                return value
        value = compute()
        with self._lock:
            self._remembered[key] = value
            if len(self._remembered) > _REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
        return value

    def corpus_id(self, corpus: str | None) -> int | None:
        """None stands for all the text, which the only corpus also is."""
        number = None if corpus is None else files.find_corpus(self.corpora, corpus)
        return number if len(self.corpora) > 1 else None

    def lexicon(self, corpus: str | None = None) -> Lexicon:
        """All words, with their counts in the corpus."""
        whole = self.published.lexicon
        if (number := self.corpus_id(corpus)) is None:
            return whole

        def tally() -> dict[str, Array]:
            with self.database.read() as session:
                return {"counts": counts.load_tally(session, len(whole), number).counts}

        key = ("counts", number)
        return self.remembered(key, lambda: whole.with_counts(self.published.derived(key, tally)["counts"]))

    def require_text(self) -> None:
        if not self.corpora:
            raise NotFoundError(
                "This question is about text, and the index holds none. Add some with `lexspace ingest`."
            )

    def word_id(self, word: str, corpus: str | None = None) -> int:
        """The id of a word that occurs in the text, as typed or as the index would spell it."""
        self.require_text()
        lexicon = self.lexicon(corpus)
        for spelling in (word, tokeniser.normalise(word, self.settings.tokens)):
            if lexicon.counts[number := lexicon.find(spelling)]:
                return number
        from lexspace.spaces.suggestions import near_spellings

        where = f"the corpus {corpus!r}" if corpus else "the index"
        raise UnknownWordError(
            f"{word!r} is unseen: it does not occur in {where}.",
            near_spellings(word, lexicon, np.flatnonzero(lexicon.counts)),
        )

    def files(self, corpus: str | None = None) -> list[FileRecord]:
        number = self.corpus_id(corpus)
        with self.database.read() as session:
            return files.load_files(session, number)

    def tokens(self, records: list[FileRecord]) -> Iterator[passages.Tokens]:
        """Stored tokens. Words that an unfinished update has brought in all get the first id past the lexicon."""
        size = len(self.published.lexicon)
        for chunk in passages.read_tokens(self.database.read, passages.spans_of(records)):
            yield (chunk if chunk.ids.max(initial=0) < size else chunk._replace(ids=np.minimum(chunk.ids, size)))

    def held(self, name: str | None, kinds: tuple[str, ...] = ()) -> Held:
        """The named space; or else the only one of the preferred kinds, the default one, or the only one."""
        spaces = self.published.spaces
        if name is None:
            preferred = next(
                (found for kind in kinds if (found := [n for n in spaces if spaces[n].space.kind == kind])),
                [],
            )
            names = preferred or ([DEFAULT_SPACE] if DEFAULT_SPACE in spaces else list(spaces))
            if len(names) > 1:
                raise UsageError(f"Choose a space with --space: {', '.join(names)}.")
            if not names:
                raise NotFoundError(
                    "The index has no vectors yet. Add text with `lexspace ingest FOLDER`, or let a running one finish."
                )
            name = names[0]
        if name not in spaces:
            raise NotFoundError(f"There is no space {name!r}. The index has: {', '.join(spaces) or 'none'}.")
        return spaces[name]

    @contextmanager
    def job(self, held: Held, corpus: str | None = None) -> Iterator[Job]:
        """What a kind's formulas need to work on one corpus."""
        from lexspace.numeric.workers import Workers
        from lexspace.spaces.base import Job, text_of

        with Workers() as workers:
            workers.limit_blas()
            text = text_of(lambda: self.tokens(self.files(corpus)), workers)
            yield Job(held, self.lexicon(corpus), self.settings, workers, text, self.database.read, self.held)

    def _for_corpus(self, held: Held, corpus: str) -> Held:
        """The corpus's own rows under the shared basis."""

        def compute() -> dict[str, Array]:
            from lexspace.spaces.registry import kind_named

            with self.job(held, corpus) as job:
                ids = job.vocabulary()
                rows = Rows.join(list(kind_named(held.space.kind).rows(job, ids)) if len(ids) else [])
            return {"ids": rows.ids, **rows.fields}

        arrays = dict(self.published.derived(("rows", held.space.id, corpus), compute))
        return replace(held, rows=Rows(arrays.pop("ids"), arrays))

    def _space(self, held: Held, corpus: str | None) -> WordSpace:
        shape, rule = held.space.shape, self.settings.tokens
        if shape == "none":
            from lexspace.spaces.cdt.scoring import CdtSpace

            return CdtSpace(self, held, corpus)
        if shape == "listed":
            if corpus is not None:
                raise UsageError(f"The space {held.space.name!r} was imported, so it has no vectors by corpus.")
            lexicon, rule = Lexicon(**held.arrays), "words"
        else:
            lexicon = self.lexicon(corpus)
            if corpus is not None and self.corpus_id(corpus):
                held = self._for_corpus(held, corpus)
        if shape == "factor":
            from lexspace.spaces.density.scoring import OperatorSpace

            return OperatorSpace(held, lexicon, rule, corpus)
        return (SparseSpace if "sizes" in held.rows.fields else DenseSpace)(held, lexicon, rule, corpus)

    def space(self, name: str | None, corpus: str | None = None, kinds: tuple[str, ...] = ()) -> WordSpace:
        held = self.held(name, kinds)
        return self.remembered(("space", held.space.id, corpus), lambda: self._space(held, corpus))

    def vector_space(self, name: str | None, corpus: str | None, question: str) -> VectorSpace:
        space = self.space(name, corpus)
        if not isinstance(space, VectorSpace):
            raise space.refusal(question)
        space.require_words()
        return space

    def slots_by_id(self, space: WordSpace) -> Array:
        """For each id of the index's own words, and one past them, its slot in the space or -1."""

        def compute() -> Array:
            lexicon = self.published.lexicon
            ids = np.arange(len(lexicon))
            return padded(
                space.slots_of(ids) if space.counted else space.find_all(lexicon.words(ids)), len(ids) + 1, -1
            )

        return self.remembered(("slots", space.space.id, space.corpus), compute)
