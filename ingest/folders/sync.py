"""`ingest`: carrying out a plan, a bounded transaction at a time."""

from __future__ import annotations

import logging
import shlex
from collections import Counter
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lexspace.errors import InputError, counted, flag
from lexspace.ingest.change import Change
from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.plan import Plan, Task
from lexspace.ingest.folders.request import Request
from lexspace.ingest.update import Update, updating
from lexspace.numeric.workers import Workers
from lexspace.results import Summary
from lexspace.store.database import Database
from lexspace.store.files import FileRecord, Problem
from lexspace.store.prepared import Prepared
from lexspace.text import source
from lexspace.text.documents import ReadingOptions
from lexspace.text.file_types import NotTextError
from lexspace.text.reading import Reading, in_turn
from lexspace.text.words.rule import WORDS

if TYPE_CHECKING:
    from lexspace.ingest.folders.files import FileRead

log = logging.getLogger("lexspace")

_LOGGED_PROBLEMS = 20


def located_catalogue(update: Update, roots: Collection[str]) -> Catalogue:
    """The catalogue, with its stored paths put right if the index has moved."""
    catalogue = Catalogue(update.database.path, update.read, roots)
    update.draft.settings.homes = catalogue.homes
    update.commit(Change(catalogue=catalogue.relocation))
    return catalogue


def ingest(database: Database, workers: Workers, prepared: Prepared, request: Request) -> Summary:
    workers.connect()
    with updating(database, workers, prepared, request.settings) as update:
        catalogue = located_catalogue(update, request.roots)
        sync = _Sync(Plan(request, catalogue), catalogue, request)
        sync.run(update)
    held_twice = update.draft.outline.problem_totals.get("held twice", 0)
    return replace(sync.report(), refitted=len(update.spaces.refitted), held_twice=held_twice)


def preview(database: Database, request: Request) -> Summary:
    """What `ingest` would do, as far as the start of each file shows."""
    catalogue = Catalogue(database.path, database.read if database.exists() else None, request.roots)
    sync = _Sync(Plan(request, catalogue), catalogue, request)
    for task in sync.plan.tasks:
        try:
            Reading(task.found.path, task.options, WORDS)
            sync.tally_read(task)
        except InputError as error:
            sync.note_error(task, error)
    return sync.report()


class _Sync:
    def __init__(self, plan: Plan, catalogue: Catalogue, request: Request) -> None:
        self.plan = plan
        self._catalogue = catalogue
        self._request = request
        self._stored_problems: dict[str, Problem | None] = dict(catalogue.problems)
        self._summary = Summary(moved=plan.moved, removed=len(plan.forgotten), unchanged=plan.unchanged)
        self._summary.tokens = -sum(record.tokens for record in plan.forgotten)

    def run(self, update: Update) -> None:
        plan = self.plan
        replaced = [task.record.id for task in plan.tasks if task.record]
        rows = update.draft.documents.rows_by_file([*plan.change.forgotten, *replaced])
        change = Change(removed=[rows[file] for file in plan.change.forgotten], catalogue=plan.change)
        reads: list[FileRead] = []
        done, total = 0, sum(task.found.size for task in plan.tasks)
        # A corpus at a time, and otherwise in the order of the walk, which is an archive's own.
        corpora = {name: place for place, name in enumerate(dict.fromkeys(task.options.corpus for task in plan.tasks))}
        tasks = sorted(plan.tasks, key=lambda task: corpora[task.options.corpus])
        files = ((task.found.path, task.options) for task in tasks)
        with closing(in_turn(files, update.draft.settings.rule, update.workers)) as readings:
            for reading, task in zip(readings, tasks, strict=True):
                from lexspace.ingest.folders.files import FileRead

                if update.intake.tokens >= update.workers.commit_tokens:
                    self._commit(update, change, reads, is_last=False)
                    change, reads = Change(), []
                update.workers.report("Reading", done, total)
                old_rows = rows[task.record.id] if task.record else np.zeros(0, int)
                reads.append(FileRead(task, self._record(update, task), old_rows))
                reads[-1].read(update, reading)
                done += task.found.size
        self._commit(update, change, reads, is_last=True)

    def _record(self, update: Update, task: Task) -> FileRecord:
        settings = update.draft.settings
        number = task.record.id if task.record else settings.next_file
        settings.next_file = max(settings.next_file, number + 1)
        path, corpus = self._catalogue.paths.stored(task.found.path), update.corpus_id(task.options.corpus)
        return FileRecord(
            number, path, corpus, task.options, task.found.signature, route=task.route, fields=task.label.stored
        )

    def tally_read(self, task: Task) -> None:
        if task.record is None:
            self._summary.added += 1
        elif task.record.options._replace(corpus=task.options.corpus) == task.options != task.record.options:
            self._summary.moved += bool(task.record.signature)
        else:
            self._summary.replaced += 1

    def note_error(self, task: Task, error: InputError) -> None:
        skipped = isinstance(error, NotTextError) and (not task.record or self.plan.was_misread(task))
        reason = str(error)
        if isinstance(error, source.EncodingError):
            reason = f"{error.fault}. Name the encoding of this file alone, as in `{self._command_for(task)}`"
        self.plan.note(task.found, task.options, "skipped" if skipped else "failed", reason)

    def _command_for(self, task: Task) -> str:
        """A file that is not in a known folder has no options but those that are named again."""
        request, found = self._request, task.found
        words = ["lexspace", "ingest", request.route(found) or found.path, "--index", str(self._catalogue.index)]
        if not scan.is_within(found.path, self.plan.choices.folders):
            changed = task.options._asdict().items() - ReadingOptions()._asdict().items()
            words += [
                flag(name) if value is True else f"{flag(name)}={value}"
                for name, value in sorted(changed)
                if name != "encoding"
            ]
        return shlex.join([*words, "--encoding", "windows-1252"])

    def _finish(self, read: FileRead, change: Change) -> None:
        task, record = read.task, read.record
        if read.error:
            self.note_error(task, read.error)
            if task.record and isinstance(read.error, NotTextError) and self.plan.was_misread(task):
                change.catalogue.forgotten.append(record.id)
                change.removed.append(read.old_rows)
                self._summary.removed += 1
                self._summary.tokens -= task.record.tokens
            return
        change.catalogue.records.append(record)
        self.tally_read(task)
        self._summary.tokens += record.tokens - (task.record.tokens if task.record else 0)
        if read.omitted.outcome:
            self.plan.note(task.found, task.options, read.omitted.outcome, str(read.omitted))
        elif task.found.path in self._stored_problems:
            self.plan.problems[task.found.path] = None

    def _commit(self, update: Update, change: Change, reads: list[FileRead], *, is_last: bool) -> None:
        update.flush()
        for read in reads:
            read.enter(change, update.draft.documents)
            self._finish(read, change)
        for path, problem in self.plan.problems.items():
            if problem != self._stored_problems.get(path):
                change.catalogue.problems[self._catalogue.paths.stored(path)] = self._stored_problems[path] = problem
        if change.catalogue:
            self._count_problems()
            update.draft.settings.last_change = self._summary.figures()
            update.commit(change, is_last=is_last)

    def _count_problems(self) -> None:
        outcomes = Counter(problem.outcome for problem in self.plan.problems.values() if problem)
        summary = self._summary
        summary.skipped, summary.failed, summary.vanished, summary.waiting = (
            outcomes[name] for name in ("skipped", "failed", "vanished", "waiting")
        )

    def report(self) -> Summary:
        """A watcher hears of each problem once; a command hears of all."""
        self._count_problems()
        if (kept := self.plan.choices.kept_encodings) and not self._request.watching:
            log.info(
                "--encoding was not applied to %s that had been read without fault. Name a file to read it again.",
                counted(kept, "file"),
            )
        for path, problem in sorted(self.plan.problems.items()):
            is_news = not self._request.watching or problem != self._catalogue.problems.get(path)
            if problem and problem.outcome != "removed" and is_news:
                self._summary.problems.append(
                    {"path": problem.path, "outcome": problem.outcome, "reason": problem.reason}
                )
        ordered = sorted(self._summary.problems, key=lambda problem: problem["outcome"] not in ("failed", "partial"))
        for number, item in enumerate(ordered):
            serious = item["outcome"] in ("failed", "partial")
            if not serious and number >= _LOGGED_PROBLEMS:
                log.info("... and %s more; `lexspace status` lists them.", len(ordered) - number)
                break
            log.log(
                logging.WARNING if serious else logging.INFO,
                "%s: %s: %s",
                item["outcome"].capitalize(),
                item["path"],
                item["reason"],
            )
        return self._summary
