"""One hold of the writer's lock: commit changes, refresh the spaces, publish."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from lexspace.errors import IndexBusyError, InputError, StorageError, explaining_os_errors
from lexspace.ingest import counting, upkeep
from lexspace.ingest.change import Change
from lexspace.ingest.refreshing import Refresher
from lexspace.numeric.arrays import Array, joined
from lexspace.numeric.workers import Workers
from lexspace.spaces import registry
from lexspace.store import commits, locks, publishing
from lexspace.store.commits import Commit, SpaceWrite
from lexspace.store.database import FOREVER, Database
from lexspace.store.files import Corpus
from lexspace.store.prepared import Prepared
from lexspace.store.publishing import Published
from lexspace.store.settings import Settings
from lexspace.store.spaces import DEFAULT_SPACE

if TYPE_CHECKING:
    from lexspace.ingest.intake import Intake

log = logging.getLogger("lexspace")

# A change of fewer tokens is committed together with its vectors.
_SMALL_TOKENS = 1_000_000


def _take_turn(
    stack: ExitStack, database: Database, initial: Settings | None, every_file: bool
) -> tuple[Published, bool]:
    """Take the writer's lock, with the cache known to be true. Also says whether the index was created."""
    announce = cache(partial(log.info, "Waiting for another lexspace to finish its update."))

    def while_waiting() -> None:
        announce()
        if database.give_up():
            raise StorageError("Stopped while waiting for another lexspace.")
        # The writer before may have taken a failed first run's folder away.
        database.prepare_sidecar()

    while True:
        with suppress(IndexBusyError), ExitStack() as attempt:
            attempt.enter_context(locks.held(database.lock("writer"), while_waiting=while_waiting))
            publishing.remove_leftovers(database.sidecar)
            created = initial is not None and not database.exists()
            try:
                if initial and created:
                    database.create(initial)
                published = publishing.validated(database, 0, every_file=every_file)
            except BaseException:
                if created:
                    database.delete()
                raise
            stack.enter_context(attempt.pop_all())
            return published, created
        # Wait for the stock client without the lock, which readers would in turn wait for.
        with database.read(FOREVER):
            continue


@contextmanager
def updating(
    database: Database,
    workers: Workers,
    prepared: Prepared,
    chosen: Mapping[str, Any] | None = None,
    *,
    only_to_check: bool = False,
) -> Iterator[Update]:
    """Wait for other writers, and finish the update when the block ends.

    `chosen` are the settings that the command named. With them, even if there are none, create the index if there is
    none, and keep it unless the block fails with nothing stored.
    """
    initial = None if chosen is None else Settings(**chosen)
    if initial is None or database.exists():
        database.require()
    with ExitStack() as stack:
        stack.enter_context(explaining_os_errors(f"update {database.path}"))
        database.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(PermissionError):
            database.prepare_sidecar()
        database.require_writable()
        published, created = _take_turn(stack, database, initial, only_to_check)
        update = Update(database, workers, prepared, published)
        stack.enter_context(locks.held(database.lock("updating")))
        stack.callback(workers.release)
        try:
            update.adopt(chosen or {})
            yield update
            if not only_to_check:
                update.finish()
        except BaseException:
            publishing.abandon_drafts(database.sidecar)
            if created and not update.has_committed:
                database.delete()
            raise


def finish_upgrade(copy: Database) -> None:
    """Give a private copy, whose tables have been migrated, the words that its text has today."""
    with Workers(folder=copy.sidecar) as workers, updating(copy, workers, Prepared()):
        pass


class Update:
    """The one writer. Documents are put through `intake`, and `commit` makes them and a `Change` durable.

    `draft` is the index as it will be. The file is closed except while it is read or committed to.
    """

    def __init__(self, database: Database, workers: Workers, prepared: Prepared, published: Published) -> None:
        self.database = database
        self.workers = workers
        self.draft = published.draft()
        self.spaces = Refresher(self.draft, workers, prepared)
        self.read = partial(database.read, FOREVER)
        self.has_committed = False
        self.wants_compacting = False
        self._committed_rows = len(self.draft.documents)
        self._tokens_before = self.draft.tokens
        # The words whose counts have changed since the spaces were current; None after a run that was killed.
        self._touched: list[Array] | None = [] if self.draft.settings.settled else None
        upkeep.note_size(database, self.draft)

    @cached_property
    def intake(self) -> Intake:
        from lexspace.ingest.intake import Intake

        return Intake(self.draft, self.workers)

    def flush(self) -> None:
        if "intake" in vars(self):
            self.intake.flush()

    def adopt(self, chosen: Mapping[str, Any]) -> None:
        """Take a window, a token rule and a language. All but the last are fixed from when the index holds text."""
        settings = self.draft.settings
        is_new_language = chosen.get("language", settings.language) != settings.language
        settings.language = chosen.get("language", settings.language)
        for name, asked in chosen.items():
            if asked != (held := getattr(settings, name)):
                if settings.churn:
                    raise InputError(
                        f"This index was built with --{name} {held}, which is fixed. Use another index for {asked}."
                    )
                self.draft.settings = settings = replace(settings, **{name: asked}, weight_scale=0)
        if is_new_language or (len(self.draft.documents) and settings.rule_edition != settings.rule.edition()):
            from lexspace.ingest.rewording import reword

            settings.rule_edition = ""
            reword(self)
        settings.rule_edition = settings.rule.edition()

    def corpus_id(self, name: str) -> int:
        corpora = self.draft.outline.corpora
        if name not in corpora:
            corpora[name] = Corpus(max((corpus.id for corpus in corpora.values()), default=0) + 1)
        return corpora[name].id

    def write(self, commit: Commit) -> None:
        """One transaction, after which readers see the draft."""
        self.workers.report("Writing", 0, 1)
        with self.database.write(self.draft.settings) as session:
            commits.save(session, self.draft, commit, self.workers.map)
        self.has_committed = True
        self.draft.tighten()
        publishing.publish(self.database, self.draft)

    def commit(self, change: Change, *, is_last: bool = True) -> None:
        """After any but the last, the vectors are left behind."""
        self.flush()
        draft, commit = self.draft, Commit(catalogue=change.catalogue)
        if len(draft.documents) > self._committed_rows or change.removed or change.renumbered:
            churn = draft.settings.churn
            counted = counting.count(draft, self._committed_rows, change, self.workers, is_last=is_last)
            self._committed_rows = len(draft.documents)
            commit.text, commit.spaces = counted.write, list(self.spaces.absorb(counted.texts))
            if self._touched is not None:
                self._touched.append(counted.touched)
            draft.settings.settled &= churn == draft.settings.churn
            is_small = draft.settings.churn - churn < _SMALL_TOKENS and draft.settings.seeded
            if is_last and is_small and not any(map(self.spaces.is_due, draft.spaces)):
                commit.spaces += self._settled()
        if commit.text or commit.catalogue.records:
            # The first ingest makes the default space even if it finds no word.
            draft.settings.settled &= draft.settings.seeded
        if commit.text or commit.catalogue:
            self.write(commit)

    def _settled(self) -> list[SpaceWrite]:
        draft, touched = self.draft, self._touched
        writes = list(self.spaces.settle(None if touched is None else np.unique(joined(touched))))
        if not draft.settings.seeded:
            space = registry.design(registry.DEFAULT_KIND, {}, draft.settings.rule, {}).space
            writes.append(self.spaces.fit(self.spaces.named(space, DEFAULT_SPACE)))
        if draft.tokens > 2 * self._tokens_before:
            draft.settings.compact_bytes = 0
        draft.settings.settled, self._touched = True, []
        return writes

    def settle(self) -> None:
        """Make every space current, if the text has changed since they last were, in this run or a killed one."""
        if not self.draft.settings.settled or self.draft.spaces_behind():
            self.write(Commit(spaces=self._settled()))

    def finish(self) -> None:
        self.settle()
        if self.wants_compacting:
            upkeep.compact(self.database, self.workers)
        elif self.has_committed:
            upkeep.reclaim(self.database, self.draft, self.workers)
