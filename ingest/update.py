"""One hold of the writer's lock: commit changes, refresh the spaces, publish."""

from __future__ import annotations

import functools
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import numpy as np

from lexspace.errors import IndexBusyError, InputError, NotFoundError, StorageError, explaining_os_errors
from lexspace.ingest import stream, upkeep
from lexspace.ingest.change import Change
from lexspace.ingest.upkeep import Write
from lexspace.numeric.arrays import Array
from lexspace.numeric.workers import Workers
from lexspace.spaces.base import Design, Job, text_of
from lexspace.spaces.registry import kind_named
from lexspace.store import arcs, cache, counts, files, locks, passages, permissions, publishing, snapshot, spaces
from lexspace.store.counts import Tally, Vocabulary
from lexspace.store.database import FOREVER, Database
from lexspace.store.lexicon import Lexicon
from lexspace.store.passages import Tokens
from lexspace.store.rows import Held, Rows
from lexspace.store.settings import Settings
from lexspace.store.spaces import DEFAULT_SPACE, Space

log = logging.getLogger("lexspace")

# The file is compacted once it is this many times what its text needs, and this much more.
_WASTE_FACTOR, _WASTE_BYTES = 1.7, 32 << 20


def _take_turn(stack: ExitStack, database: Database, initial: Settings | None) -> tuple[cache.Published, bool]:
    """Take the writer's lock, with the cache known to be true. Also says whether the index was created."""
    announce = functools.cache(partial(log.info, "Waiting for another lexspace to finish its update."))

    def while_waiting() -> None:
        announce()
        if database.give_up():
            raise StorageError("Stopped while waiting for another lexspace.")
        # The writer before may have taken a failed first run's folder away.
        database.prepare_sidecar()

    while True:
        with suppress(IndexBusyError), ExitStack() as attempt:
            attempt.enter_context(locks.held(database.lock("writer"), while_waiting=while_waiting))
            cache.remove_leftovers(database.sidecar)
            created = initial is not None and not database.exists()
            try:
                if initial and created:
                    database.create(initial)
                published = publishing.validated(database, 0, every_byte=True)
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
    database: Database, workers: Workers, initial: Settings | None = None, *, finish: bool = True
) -> Iterator[Update]:
    """Wait for other writers, and finish the update when the block ends.

    With `initial`, create the index if there is none, and keep it unless the block fails with nothing stored.
    """
    if initial is None or database.exists():
        database.require()
    with ExitStack() as stack:
        stack.enter_context(explaining_os_errors(f"update {database.path}"))
        database.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(PermissionError):
            database.prepare_sidecar()
        database.require_writable()
        published, created = _take_turn(stack, database, initial)
        update = Update(database, workers, published)
        stack.enter_context(locks.held(database.lock("updating")))
        stack.callback(workers.release)
        try:
            yield update
            if finish:
                update.finish()
        except BaseException:
            update.draft.abandon()
            if created and not update.has_committed:
                database.delete()
            raise


class Update:
    """The index as its one writer sees it. The file is closed except while it is read or committed to."""

    def __init__(self, database: Database, workers: Workers, published: cache.Published) -> None:
        self.database = database
        self.workers = workers
        self.settings = published.settings
        self.corpora: dict[str, int] = {name: number for name, number, *_ in published.catalogue["corpora"]}
        self.draft = cache.Draft(database.sidecar, published)
        self.read = partial(database.read, FOREVER)
        self.lexicon = published.lexicon
        # The spaces whose basis has been fitted anew.
        self.refitted: list[str] = []
        self.has_committed = False
        self.base = published
        self._catalogue = published.catalogue
        self._written = False
        self._tokens_before = self._tokens()
        if not self.settings.compact_bytes:
            self.settings.compact_bytes = database.path.stat().st_size
            self.settings.compact_tokens = self._tokens_before

    def _tokens(self) -> int:
        return int(sum(tokens for *_, tokens in self._catalogue["corpora"]))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        with self.read() as session:
            return counts.load_vocabulary(session, self.settings.next_word)

    def adopt(self, fixed: Mapping[str, Any]) -> None:
        """Take a window and a token rule. They are fixed from when the index first holds text."""
        for name, asked in fixed.items():
            if asked != (held := getattr(self.settings, name)):
                if self.settings.moved:
                    raise InputError(
                        f"This index was built with --{name} {held}, which is fixed. Use another index for {asked}."
                    )
                self.settings = replace(self.settings, **{name: asked}, weight_scale=0)

    def corpus_id(self, name: str) -> int:
        return self.corpora.setdefault(name, max(self.corpora.values(), default=0) + 1)

    def write(self, writes: Iterable[Write], *, describe: bool = False) -> None:
        self.workers.report("Writing", 0, 1)
        with self.database.write(self.settings) as session:
            for write in writes:
                write(session)
            if describe:
                self._catalogue = publishing.describe(session)
        self._written = self.has_committed = True

    def job(self, held: Held) -> Job:
        def chunks() -> Iterator[Tokens]:
            with self.read() as session:
                spans = passages.all_spans(session)
            return passages.read_tokens(self.read, spans)

        self.workers.limit_blas()
        text = text_of(chunks, self.workers)
        return Job(held, self.lexicon, self.settings, self.workers, text, self.read, self.draft.held)

    def held(self, name: str) -> Held:
        if name not in self.draft.names():
            raise NotFoundError(
                f"There is no space {name!r}. The index has: {', '.join(self.draft.names()) or 'none'}."
            )
        return self.draft.held(name)

    def new_space(self, name: str, kind: str, design: Design) -> Space:
        if name in self.draft.names():
            raise InputError(f"There is a space {name!r} already. Choose another name, or run `space drop` first.")
        self.settings.next_space += 1
        self.settings.seeded |= name == DEFAULT_SPACE
        # A new space makes the file larger without wasting any of it.
        self.settings.compact_bytes = 0
        shape = kind_named(kind).shape
        return Space(
            self.settings.next_space - 1,
            name,
            kind,
            shape,
            design.min_count,
            design.dimensions,
            design.settings,
        )

    def build(self, space: Space, given: dict[str, Array]) -> list[Write]:
        return upkeep.fit(self.draft, self.job(Held(space, given, Rows.join([]))), self.vocabulary.totals.moved)

    def refit(self, name: str, *, fresh: bool = False) -> list[Write]:
        """Fit a space again: with its axes turned to where they were, unless it is to be `fresh`."""
        held = self.held(name)
        if len(held.rows) and kind_named(held.space.kind).upkeep == "folded":
            self.refitted.append(name)
            self.settings.last_change["refitted"] = len(self.refitted)
            held.space.state["refitted"] = datetime.now(UTC).isoformat(timespec="seconds")
            turned = "its axes are new" if fresh else "its vectors are aligned with those before, but all have moved"
            log.info("Refitting the space %r: %s.", name, turned)
        job = self.job(replace(held, rows=Rows.join([])) if fresh else held)
        return upkeep.fit(self.draft, job, self.vocabulary.totals.moved)

    def spaces_behind(self) -> list[str]:
        """Those built on a space that has been refitted since."""
        return spaces.behind([self.draft.space(name) for name in self.draft.names()])

    def commit(self, change: Change) -> None:
        """Apply a change to the text and its counts, in one transaction."""
        writes = self._counted(change) if change.passages or change.removed else []
        writes += [
            lambda session: files.save_files(session, change.records, change.forgotten),
            lambda session: files.save_corpora(session, self.corpora),
            lambda session: files.save_problems(session, change.problems),
        ]
        if (folders := change.folders) is not None:
            writes.append(lambda session: files.save_folders(session, folders))
        self.write(writes, describe=True)

    def _counted(self, change: Change) -> list[Write]:
        vocabulary = self.vocabulary
        in_use = vocabulary.in_use()
        additive = {
            name: held.rows.ids for name in self.draft.names() if (held := self.held(name)).space.shape == "sparse"
        }
        self.lexicon = vocabulary.lexicon() if additive else self.lexicon
        removed = [span for spans in change.removed.values() for span in spans]
        writes: list[Write] = [lambda session: passages.truncate(session, removed)]
        for corpus, spans in change.removed.items():
            with self.read() as session:
                lemmas = arcs.count_lemmas(session, [span.file for span in spans], len(vocabulary))
            writes += self._count(corpus, -1, passages.read_tokens(self.read, spans), lemmas, list(additive))
        for corpus, parts in change.passages.items():
            parses = change.arcs.get(corpus, [])
            lemmas = np.zeros(len(vocabulary), np.int64)
            for table in change.tables(parses):
                np.add.at(lemmas, table["lemma"].to_numpy(), 1)
            writes += self._count(corpus, 1, map(Tokens.of, change.tables(parts)), lemmas, list(additive))
            writes += [
                partial(passages.append, parts=change.tables(parts)),
                partial(arcs.append, parts=change.tables(parses)),
            ]
        vocabulary.forget_unused()
        self.lexicon = vocabulary.lexicon()
        for name, ids in additive.items():
            writes += upkeep.follow_vocabulary(self.draft, self.job(self.held(name)), ids)
        self.settings.next_word, self.settings.settled = len(vocabulary), False
        return [*writes, lambda session: counts.save_words(session, vocabulary, in_use)]

    def _count(
        self, corpus: int, sign: int, chunks: Iterable[Tokens], lemmas: Array, additive: list[str]
    ) -> list[Write]:
        """Tally some text, and work out what it does to the pairs and to the additive spaces."""
        from lexspace.spaces import windows as counting

        size = len(self.vocabulary)
        total, pairs = np.zeros(size, np.int64), []
        writes: list[Write] = []
        for segment in stream.segments(chunks, self.workers.segment_tokens):
            own = stream.tally(segment.own, size)
            total += own
            for block in counting.count_pairs(segment, own, self.settings, self.workers):
                pairs.append(self.workers.keep(block, [*block.counts, block.weights]))
            for name in additive:
                lexicon: Lexicon = self.lexicon.with_counts(stream.tally(segment.ids, size))
                job = replace(
                    self.job(self.held(name)),
                    lexicon=lexicon,
                    text=stream.fixed(segment.ids),
                )
                writes.append(upkeep.add_change(self.draft, job, own, sign))
        tally = Tally(sign * total, sign * lemmas, total)
        self.vocabulary.add(tally)
        self.settings.moved += int(total.sum())
        writes.append(lambda session: counts.append_tally(session, corpus, tally))
        return [
            *writes,
            lambda session: counts.append_pairs(session, corpus, (kept.get() for kept in pairs), sign),
        ]

    def settle(self) -> None:
        """Make every space current, if the text has changed since they last were, in this run or a killed one."""
        if self.settings.settled and not self.spaces_behind():
            return
        writes: list[Write] = []
        for name in self.draft.names():
            held = self.held(name)
            if kind_named(held.space.kind).upkeep != "folded":
                continue
            if name in self.spaces_behind() or upkeep.has_drifted(held.space, self.settings):
                writes += self.refit(name)
            else:
                writes += upkeep.refresh(self.draft, self.job(held), self.vocabulary.totals.moved)
        if not self.settings.seeded:
            design = kind_named("semantic").design({}, self.settings.tokens, {})
            writes += self.build(self.new_space(DEFAULT_SPACE, "semantic", design), {})
        if self._tokens() > 2 * self._tokens_before:
            self.settings.compact_bytes = 0
        self.settings.settled = True
        self.write(writes)

    def publish(self) -> None:
        if self._written:
            if self.lexicon is not self.base.lexicon:
                self.draft.set_lexicon(self.lexicon)
            self.draft.publish(self.settings, self._catalogue, self.database.signature())
            self._written = False

    def finish(self) -> None:
        self.settle()
        changed = self._written
        self.publish()
        needed = self.settings.compact_bytes * min(1, (self._tokens() + 1) / (self.settings.compact_tokens + 1)) ** 0.7
        if (
            changed
            and self.settings.compact_bytes
            and self.database.path.stat().st_size > _WASTE_FACTOR * needed + _WASTE_BYTES
            and permissions.can_replace(self.database.path)
        ):
            self.compact()

    def compact(self) -> None:
        """Rewrite the file and the cache with nothing in them but what the index holds now."""
        if not permissions.can_replace(self.database.path):
            raise StorageError(f"Only the owner of {self.database.path} can compact it without changing its owner.")
        self.workers.report("Compacting", 0, 1)
        self.settings.compact_bytes = 0
        snapshot.compact(self.database, self.settings)
        self.draft.publish(self.settings, self._catalogue, self.database.signature(), tight=True)
