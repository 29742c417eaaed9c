"""Bringing spaces up to date. Rows go to the draft at once, and are copied from there into the file."""

import logging
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from lexspace.errors import InputError
from lexspace.numeric.arrays import Array, SparseRows
from lexspace.numeric.workers import Workers
from lexspace.spaces.base import Revision
from lexspace.spaces.job import Job
from lexspace.spaces.registry import kind_of
from lexspace.store.commits import SpaceWrite, no_ids
from lexspace.store.draft import Draft
from lexspace.store.prepared import Prepared
from lexspace.store.rows import Rows
from lexspace.store.selection import Selection
from lexspace.store.spaces import DEFAULT_SPACE, Fit, Space
from lexspace.store.text import Text

log = logging.getLogger("lexspace")


class Refresher:
    """`refitted` names the spaces whose vectors a new fit has moved."""

    def __init__(self, draft: Draft, workers: Workers, prepared: Prepared) -> None:
        self._draft = draft
        self._workers = workers
        self._prepared = prepared
        self.refitted: list[str] = []

    def _everything(self) -> Selection:
        # A draft may never be published, so nothing that is summed over it may be kept.
        return Selection(self._draft, Prepared())

    def job(self, space: Space, text: Text | None = None) -> Job:
        source = self._draft.source_of(space)
        return Job(space, text or self._everything().text, self._workers, source, self._prepared)

    def named(self, space: Space, name: str) -> Space:
        """A designed space, with its name and its id."""
        settings = self._draft.settings
        if name in self._draft.spaces:
            raise InputError(f"There is a space {name!r} already. Choose another name, or run `space drop` first.")
        settings.next_space += 1
        settings.seeded |= name == DEFAULT_SPACE
        # A new space makes the file larger without wasting any of it.
        settings.compact_bytes = 0
        return replace(space, id=settings.next_space - 1, name=name)

    def put_rows(self, space: Space, parts: Iterable[Rows], gone: Array) -> Iterator[Rows]:
        """Gives the same rows, read back from the draft as they are wanted."""
        churn = self._draft.vocabulary.churn
        stamped = (replace(rows, churn=churn.take(rows.ids, mode="clip")) for rows in parts)
        slots = self._draft.revise_rows(space, stamped, gone)
        return self._draft.spaces[space.name].rows.in_blocks(slots)

    def fit(self, space: Space, refitted: str | None = None) -> SpaceWrite:
        """Build a space from the text, its settings and what its user gave. Any rows it holds only set its axes."""
        draft, kind, source = self._draft, kind_of(space), self._draft.source_of(space)
        fit = Fit(
            secrets.token_hex(4), draft.settings.churn, draft.tokens, source.fit.token if source else None, refitted
        )
        job = self.job(replace(space, fit=fit))
        fitted = kind.fit(job, self._everything().parses)
        draft.start_space(
            replace(job.space, settings={**space.settings, **fitted.settings}, basis=space.given() | fitted.basis)
        )
        rows = self.put_rows(space, fitted.rows, no_ids())
        made = draft.spaces[space.name]
        return SpaceWrite(made, rows, is_new=True, index_vectors=self._mapping(job, made.rows.ids, no_ids()))

    def refit(self, name: str, *, fresh: bool = False) -> SpaceWrite:
        """Fit a space again: with its axes turned to where they were, unless it is to be `fresh`."""
        space, when = self._draft.space(name), None
        if len(space.rows) and kind_of(space).drifts:
            self.refitted.append(name)
            self._draft.settings.last_change["refitted"] = len(self.refitted)
            when = datetime.now(UTC).isoformat(timespec="seconds")
            turned = "its axes are new" if fresh else "its vectors are aligned with those before, but all have moved"
            log.info("Refitting the space %r: %s.", name, turned)
        return self.fit(replace(space, rows=Rows.none()) if fresh else space, when)

    def _mapping(self, job: Job, new: Array, gone: Array) -> tuple[Array, SparseRows, Array] | None:
        drawn = kind_of(job.space).index_vectors(job, new) if len(new) or len(gone) else None
        return None if drawn is None else (new, drawn, gone)

    def _revised(self, job: Job, revision: Revision) -> SpaceWrite:
        is_new = job.space.rows.slots(revision.words) < 0
        rows = self.put_rows(job.space, revision.rows, revision.gone)
        return SpaceWrite(
            job.space,
            rows if revision.changes is None else revision.changes,
            deleted=np.concatenate([revision.gone, revision.words[~is_new]]),
            index_vectors=self._mapping(job, revision.words[is_new], revision.gone),
        )

    def absorb(self, texts: list[tuple[Text, int]]) -> Iterator[SpaceWrite]:
        """For the spaces that take each change as it comes."""
        for name in list(self._draft.spaces):
            for text, sign in texts:
                job = self.job(self._draft.spaces[name], text)
                if revision := kind_of(job.space).absorb(job, sign):
                    yield self._revised(job, revision)

    def is_due(self, name: str) -> bool:
        space = self._draft.spaces[name]
        return kind_of(space).is_due(space, self._draft.settings) or name in self._draft.spaces_behind()

    def settle(self, touched: Array | None) -> Iterator[SpaceWrite]:
        """Make every space current. Only the `touched` words have changed, if that is known."""
        for name in list(self._draft.spaces):
            if self.is_due(name):
                yield self.refit(name)
                continue
            job = self.job(self._draft.spaces[name])
            if revision := kind_of(job.space).refresh(job, self._draft.vocabulary.churn, touched):
                yield self._revised(job, revision)
