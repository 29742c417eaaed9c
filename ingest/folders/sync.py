"""`ingest`: carrying out a plan, a bounded transaction at a time."""

from __future__ import annotations

import logging
import shlex
from collections import Counter
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from lexspace.errors import InputError, counted, flag
from lexspace.ingest.change import Batch, Change
from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.plan import Plan, Task
from lexspace.ingest.folders.request import Request
from lexspace.ingest.update import Update, updating
from lexspace.numeric.workers import Workers
from lexspace.store.database import Database
from lexspace.store.files import Problem, ReadingOptions
from lexspace.store.settings import Settings
from lexspace.text import source
from lexspace.text.reading import Reading

if TYPE_CHECKING:
    from lexspace.ingest.intake import Outcome

log = logging.getLogger("lexspace")

_LOGGED_PROBLEMS = 20


@dataclass
class Summary:
    """Files by what became of them, the net change in tokens, and the spaces whose basis was fitted anew.

    `problems` names the files that need a look.
    """

    added: int = 0
    replaced: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0
    vanished: int = 0
    held_twice: int = 0
    tokens: int = 0
    waiting: int = 0
    refitted: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)

    def figures(self) -> dict[str, int]:
        return {name: value for name, value in vars(self).items() if name != "problems"}


def located_catalogue(update: Update, roots: Collection[str]) -> Catalogue:
    """The catalogue, with its stored paths put right if the index has moved."""
    with update.read() as session:
        catalogue = Catalogue(update.database.path, session, roots)
    update.settings.home = catalogue.home
    if catalogue.relocation:
        update.commit(catalogue.relocation)
    return catalogue


def ingest(database: Database, workers: Workers, request: Request) -> Summary:
    workers.connect()
    with updating(database, workers, Settings(**request.fixed)) as update:
        update.adopt(request.fixed)
        catalogue = located_catalogue(update, request.roots)
        sync = _Sync(Plan(request, catalogue), catalogue, request)
        sync.run(update)
    return replace(sync.report(), refitted=len(update.refitted))


def preview(database: Database, request: Request) -> Summary:
    """What `ingest` would do, as far as the start of each file shows."""
    with database.read() if database.exists() else nullcontext() as session:
        catalogue = Catalogue(database.path, session, request.roots)
    sync = _Sync(Plan(request, catalogue), catalogue, request)
    for task in sync.plan.tasks:
        try:
            Reading(task.found.path, task.options, "words")
            sync.tally_read(task)
        except InputError as error:
            sync.note_error(task, error)
    return sync.report()


class _Sync:
    def __init__(self, plan: Plan, catalogue: Catalogue, request: Request) -> None:
        self.plan = plan
        self._catalogue = catalogue
        self._request = request
        self._change = plan.change
        self._stored_problems: dict[str, Problem | None] = dict(catalogue.problems)
        self._summary = Summary(moved=plan.moved, removed=plan.removed, unchanged=plan.unchanged)
        self._summary.tokens = -sum(span.tokens for spans in plan.change.removed.values() for span in spans)
        self._held = {record.id: record for record in (*catalogue.records.values(), *plan.change.records)}
        for number in plan.change.forgotten:
            del self._held[number]

    def run(self, update: Update) -> None:
        if self.plan.tasks:
            self._read(update)
        self._commit(update, [])

    def _read(self, update: Update) -> None:
        from lexspace.ingest.intake import Intake

        workers = update.workers
        batches: list[Batch] = []
        uncommitted = unnumbered = done = 0
        total = sum(task.found.size for task in self.plan.tasks)
        workers.report("Reading", 0, total)
        for batch, finished, ends_file in Intake(update).batches(self.plan.tasks):
            batches.append(batch)
            weight = _weight(batch)
            uncommitted, unnumbered = uncommitted + weight, unnumbered + weight
            for outcome in finished:
                self._finish(outcome)
                done += outcome.task.found.size
            workers.report("Reading", done, total)
            if ends_file and uncommitted >= workers.read_tokens and done < total:
                self._commit(update, batches)
                uncommitted = unnumbered = 0
            elif unnumbered >= workers.read_tokens:
                unnumbered = 0
                self._change.put_in(batches, update.vocabulary, workers)
        self._commit(update, batches)

    def tally_read(self, task: Task) -> None:
        if task.record is None:
            self._summary.added += 1
        elif task.record.options._replace(corpus=task.options.corpus) == task.options != task.record.options:
            self._summary.moved += bool(task.record.signature)
        else:
            self._summary.replaced += 1

    def note_error(self, task: Task, error: InputError) -> None:
        skipped = isinstance(error, source.NotTextError) and not task.record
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
            words += [f"{flag(name)}={value}" for name, value in sorted(changed) if name != "encoding"]
        return shlex.join([*words, "--encoding", "windows-1252"])

    def _finish(self, outcome: Outcome) -> None:
        task, record = outcome.task, outcome.record
        if outcome.error:
            self._change.abandoned.append(record.id)
            self.note_error(task, outcome.error)
            return
        record.path, record.route = self._catalogue.paths.stored(task.found.path), task.route
        self._change.records.append(record)
        self._held[record.id] = record
        self.tally_read(task)
        self._summary.tokens += record.tokens - (task.record.tokens if task.record else 0)
        if task.record:
            self._change.take_out(task.record, outcome.kept, task.record.tokens - outcome.kept_tokens)
        if outcome.omitted.outcome:
            self.plan.note(task.found, task.options, outcome.omitted.outcome, str(outcome.omitted))
        elif task.found.path in self._stored_problems:
            self.plan.problems[task.found.path] = None

    def _commit(self, update: Update, batches: list[Batch]) -> None:
        change, self._change = self._change, Change()
        for path, problem in self.plan.problems.items():
            if problem != (stored := self._stored_problems.get(path)):
                change.problems[(problem or stored).path] = self._stored_problems[path] = problem  # type: ignore[union-attr]
        if change:
            if batches:
                change.put_in(batches, update.vocabulary, update.workers)
            self._count_problems()
            update.settings.last_change = self._summary.figures()
            update.commit(change)
        batches.clear()

    def _count_problems(self) -> None:
        outcomes = Counter(problem.outcome for problem in self.plan.problems.values() if problem)
        summary = self._summary
        summary.skipped, summary.failed, summary.vanished, summary.waiting = (
            outcomes[name] for name in ("skipped", "failed", "vanished", "waiting")
        )
        digests = [record.digest for record in self._held.values() if record.tokens]
        summary.held_twice = len(digests) - len(set(digests))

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


def _weight(batch: Batch) -> int:
    """Tokens, or the like in memory for text that has few."""
    return int(max(len(batch.tokens.codes), batch.passages.nbytes // 8)) + 2 * sum(
        len(arcs.token) for _, arcs in batch.arcs
    )
