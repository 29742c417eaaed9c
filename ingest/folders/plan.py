"""Comparing files on disk with the catalogue: what is new, changed, moved or gone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lexspace.errors import InputError
from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.choices import Choices
from lexspace.ingest.folders.labels import Label, Labeller
from lexspace.ingest.folders.moves import Moves
from lexspace.ingest.folders.request import Request
from lexspace.ingest.folders.scan import Found
from lexspace.store.files import CatalogueChange, FileRecord, Problem
from lexspace.text import archives, source
from lexspace.text.documents import ReadingOptions
from lexspace.text.readers import registry
from lexspace.text.readers.registry import layout_by_name
from lexspace.text.reading import Reading, require_applicable
from lexspace.text.words.rule import WORDS

# These say what was left out of a file's content, and so stand for as long as the content does.
_OF_CONTENT = ("partial", "waiting", "unclear")


class Task(NamedTuple):
    """A file to read, and the record that it replaces."""

    found: Found
    options: ReadingOptions
    record: FileRecord | None
    route: str
    label: Label


class Plan:
    """Everything that one sync will do. Making it reads files, but changes nothing."""

    def __init__(self, request: Request, catalogue: Catalogue) -> None:
        self._request = request
        self._catalogue = catalogue
        self._digests: dict[str, str] = {}
        self._labeller = Labeller(catalogue.paths, request.named.get("metadata"))
        self._scope = request.scope()
        self.change = CatalogueChange()
        self.tasks: list[Task] = []
        self.problems: dict[str, Problem | None] = {}
        self.forgotten: list[FileRecord] = []
        self.moved = self.unchanged = 0

        self._found = found = self._walk()
        folders = self._scope - found.keys()
        catalogue.load(
            paths=[path for path in found if not scan.is_within(path, folders)] + list(folders), folders=folders
        )
        self.choices = Choices(request, catalogue)
        self._skip_tables()
        if not request.watching:
            require_applicable(request.named, self._layouts())
        candidates = [item for item in found.values() if not self._stays_out(item) and self._needs_attention(item)]
        missing = [item for path, item in catalogue.records.items() if path not in found and self._is_in_scope(item)]
        moves = Moves(catalogue, found, candidates, missing, self._digest)
        for after, before in moves.renames.items():
            self.choices.follow_rename(before, after)
        self.change.folders = catalogue.stored_folders(self.choices.folders)
        departed = moves.departed()
        for item in candidates:
            own = catalogue.records.get(item.path)
            self._decide(item, moves.sources.get(item.path), own if own and own.id not in departed else None)
        for record in moves.superseded:
            self._forget(record)
        self._note_missing([record for record in missing if record.id not in departed])
        self._clear_obsolete(departed)

    def _walk(self) -> dict[str, Found]:
        request = self._request
        starts = list(request.roots) if request.only is None else sorted(request.only)
        found = scan.Walk(self._catalogue.index).files(starts, named=request.only is None)
        return {item.path: item for item in found if not scan.is_within(item.met_at, request.busy)}

    def _skip_tables(self) -> None:
        """A table of metadata often lies among the files that it describes."""
        stored = {options.metadata for options in self.choices.folders.values() if options.metadata}
        for path in {*map(self._catalogue.paths.resolved, stored), self._request.named.get("metadata")}:
            if path in self._found:
                self._found[path] = self._found[path]._replace(outcome="skipped", reason="the table of metadata")

    def _label(self, item: Found, options: ReadingOptions, record: FileRecord | None) -> Label:
        return self._labeller.label(self._request.route(item) or item.path, options, record)

    def _with_current_reader(self, item: Found, record: FileRecord) -> FileRecord | None:
        """None if today's reader would give other documents than the one that read the file."""
        if record.reader in registry.EDITIONS:
            return record
        # Plain text has always been read alike, but a newer reader may claim the file.
        with suppress(InputError):
            if (
                record.reader.partition(" ")[0] in ("", "text")
                and Reading(item.path, record.options, WORDS).layout == "text"
            ):
                return replace(record, reader=registry.edition("text"))
        return None

    def _is_in_scope(self, item: FileRecord | Problem) -> bool:
        return self._catalogue.lies_in(item, self._scope) and not self._catalogue.lies_in(item, self._request.busy)

    def _layouts(self) -> Iterator[str]:
        """First those that names show, for which no file is opened."""
        items = [item for item in self._found.values() if not item.outcome]
        for item in sorted(items, key=lambda item: layout_by_name(item.path) == "auto"):
            try:
                options = self.choices.options(item, self._catalogue.records.get(item.path))
                yield Reading(item.path, options, WORDS).layout
            except InputError:
                if (layout := layout_by_name(item.path)) != "auto":
                    yield layout

    def _route(self, item: Found, record: FileRecord | None) -> str:
        """As it is to be stored. A file that has ever been met under its own name does not hang on a link."""
        catalogue, met = self._catalogue, self._request.route(item)
        if not met or not record:
            return met and catalogue.paths.stored(met)
        if record.route is None:
            elsewhere = scan.is_within(item.path, catalogue.folders.keys() - self._request.roots.keys())
            return "" if elsewhere else catalogue.paths.stored(met)
        if record.route and catalogue.name(record) != met and catalogue.is_gone(record):
            return catalogue.paths.stored(met)
        return record.route

    def note(self, item: Found, options: ReadingOptions, outcome: str, reason: str, digest: str = "") -> None:
        stored, route = self._catalogue.paths.stored(item.path), self._route(item, None)
        problem = Problem(stored, item.signature, options, outcome, reason, route, digest, registry.ALL_EDITIONS)
        self.problems[item.path] = problem

    def _clear(self, path: str, *, unless: tuple[str, ...] = ()) -> None:
        if problem := self._catalogue.problems.get(path):
            self.problems[path] = problem if problem.outcome in unless else None

    @cached_property
    def _removed_and_gone(self) -> dict[str, str]:
        """Each such file's path, by its digest."""
        removed = {path: item for path, item in self._catalogue.problems.items() if item.outcome == "removed"}
        return {item.digest: path for path, item in removed.items() if self._catalogue.is_gone(item)}

    def _stays_out(self, item: Found) -> bool:
        """Whether a watcher has met a file that was removed, with the content that it had then."""
        if not self._request.watching or item.outcome or item.path in self._catalogue.records:
            return False
        problem = self._catalogue.problems.get(item.path)
        if problem and problem.outcome == "removed":
            if problem.signature == item.signature:
                return True
            digests = {problem.digest: item.path}
        else:
            digests = self._removed_and_gone
        if not digests or self._digest(item.path) not in digests:
            return False
        self.problems[digests[self._digest(item.path)]] = None
        self.note(item, ReadingOptions(), "removed", "", self._digest(item.path))
        return True

    def _as_it_stands(self, item: Found, record: FileRecord) -> FileRecord | None:
        """For a file whose content and options are the same: its record, unless it must still be read again."""
        has_same_fields = self._label(item, record.options, record).stored == record.fields
        return self._with_current_reader(item, record) if has_same_fields else None

    def _needs_attention(self, item: Found) -> bool:
        record, problem = self._catalogue.records.get(item.path), self._catalogue.problems.get(item.path)
        if item.outcome:
            self.note(item, ReadingOptions(), item.outcome, item.reason)
            if record and item.reason == scan.SYSTEM_FILE:
                self._forget(record)
            return False
        state = (item.signature, self.choices.options(item, record))
        if record and (record.signature, record.options) == state and (current := self._as_it_stands(item, record)):
            self.unchanged += 1
            self._clear(item.path, unless=_OF_CONTENT)
            if (route := self._route(item, record)) != record.route or current is not record:
                self.change.records.append(replace(current, route=route))
            return False
        settled = ("skipped", "failed") if self._request.watching else ("skipped",)
        is_same = problem and (problem.signature, problem.options, problem.readers) == (*state, registry.ALL_EDITIONS)
        if problem and is_same and problem.outcome in settled:
            self.problems[item.path] = problem
            return False
        return True

    def _digest(self, path: str) -> str:
        """Empty for a file that cannot be read; reading it properly will say why."""
        if path not in self._digests:
            self._digests[path] = ""
            with suppress(InputError):
                self._digests[path] = source.digest(path)
        return self._digests[path]

    def _forget(self, record: FileRecord) -> None:
        self.change.forgotten.append(record.id)
        self.forgotten.append(record)

    def was_misread(self, task: Task) -> bool:
        """Whether an earlier reader took for text what the file still holds."""
        record = task.record
        return (
            record is not None
            and record.reader not in registry.EDITIONS
            and record.digest == self._digest(task.found.path)
        )

    def _decide(self, item: Found, moved: FileRecord | None, own: FileRecord | None) -> None:
        record = moved or own
        # A path that a move has just emptied keeps its options, as a rotated log's does.
        options = self.choices.options(item, record or self._catalogue.records.get(item.path), moved=bool(moved))
        route = self._route(item, None if moved else own)
        if moved and own:
            self._forget(own)
        if not record:
            self.tasks.append(Task(item, options, None, route, self._label(item, options, None)))
            return
        same_content = record.digest == self._digest(item.path)
        same_layout = layout_by_name(record.path) == layout_by_name(item.path)
        intact = same_content and same_layout and record.options == options and self._as_it_stands(item, record)
        if moved and same_content:
            self.moved += 1
            problem = self._catalogue.problems.get(self._catalogue.paths.resolved(record.path))
            if problem and problem.outcome in _OF_CONTENT:
                self.note(item, options, problem.outcome, problem.reason)
        if moved or intact:
            # A moved file that must be read again has no signature until it has been.
            signature, digest = item.signature if intact else "", record.digest if same_layout else ""
            stored = self._catalogue.paths.stored(item.path)
            record = replace(record, path=stored, signature=signature, digest=digest, route=route)
            self.change.records.append(record)
        if not intact:
            self.tasks.append(Task(item, options, record, route, self._label(item, options, record)))
        elif item.path not in self.problems:
            self.unchanged += not moved
            self._clear(item.path, unless=() if moved else _OF_CONTENT)

    def _note_missing(self, missing: list[FileRecord]) -> None:
        for record in filter(self._catalogue.is_gone, missing):
            path = self._catalogue.paths.resolved(record.path)
            awaits_a_drive = self._awaits_a_drive(record)
            if self._catalogue.lies_in(record, self._prunable) and not awaits_a_drive:
                self._forget(record)
                self._clear(path)
            else:
                spared = "a link to a folder that is missing" if awaits_a_drive else "a folder with no text left"
                why = f"--prune spares {spared}" if self._request.prune or awaits_a_drive else "--prune takes it out"
                reason = f"is gone, but stays in the index; {why}"
                self.problems[path] = Problem(record.path, "", record.options, "vanished", reason, record.route)

    def _awaits_a_drive(self, record: FileRecord) -> bool:
        """Whether the link to a file is still there, but the whole folder that it leads to is missing."""
        steps = scan.ancestry(self._catalogue.name(record)) if record.route else ()
        dangles = any(os.path.islink(step) and not os.path.exists(step) for step in steps)
        return dangles and not os.path.exists(os.path.dirname(self._catalogue.paths.resolved(record.path)))

    def _clear_obsolete(self, departed: set[int]) -> None:
        """Forget the problems of files that are no longer there."""
        for path, problem in self._catalogue.problems.items():
            if path in self._found or path in self.problems:
                continue
            if record := self._catalogue.records.get(path):
                obsolete = record.id in departed
            else:
                # A removed file must stay out of a watched folder even if it leaves and returns.
                obsolete = self._is_in_scope(problem) and not (self._request.watching and problem.outcome == "removed")
            if obsolete:
                self.problems[path] = None

    def _is_text(self, item: Found) -> bool:
        if item.outcome:
            return False
        with suppress(InputError):
            known = item.path in self._catalogue.records
            return known or bool(Reading(item.path, self.choices.options(item, None), WORDS))
        return False

    @cached_property
    def _prunable(self) -> set[str]:
        """The named folders that still show some text. An unmounted drive leaves an empty one."""
        folders = filter(archives.is_folder, self._request.roots if self._request.prune else ())
        return {root for root in folders if any(map(self._is_text, scan.Walk(self._catalogue.index).files([root])))}
