"""Comparing files on disk with the catalogue: what is new, changed, moved or gone."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from lexspace.errors import InputError
from lexspace.ingest import scan
from lexspace.ingest.change import Change
from lexspace.ingest.readers import source
from lexspace.ingest.readers.documents import Reading, layout_by_name
from lexspace.ingest.scan import Found
from lexspace.store import files
from lexspace.store.files import FileRecord, Paths, Problem, ReadingOptions
from lexspace.store.session import Session


@dataclass
class Request:
    """What to bring up to date. All paths are resolved."""

    roots: list[str]
    # The reading options that the command named.
    named: Mapping[str, Any] = field(default_factory=dict)
    # Those of the settings fixed at creation that it named.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    prune: bool = False
    # For a watcher: look at these paths only, leave those alone, and do not retry unchanged bad files.
    only: Collection[str] | None = None
    busy: Collection[str] = ()
    retry: bool = True


class Catalogue:
    """The index's files, problems and folders, by resolved path."""

    def __init__(self, index: Path, session: Session | None) -> None:
        self.index = index
        self.paths = Paths(index)
        resolved = self.paths.resolved
        self.records = {resolved(item.path): item for item in (files.load_files(session) if session else ())}
        self.problems = {resolved(item.path): item for item in (files.load_problems(session) if session else ())}
        self.folders = {resolved(path): item for path, item in (files.load_folders(session) if session else {}).items()}

    def stored_folders(self, folders: Mapping[str, ReadingOptions]) -> dict[str, ReadingOptions] | None:
        """Folders as a change takes them: None if they are as stored."""
        return None if folders == self.folders else {self.paths.stored(path): item for path, item in folders.items()}


class Task(NamedTuple):
    """A file to read, and the record that it replaces."""

    found: Found
    options: ReadingOptions
    record: FileRecord | None


def _inherited(path: str, folders: Mapping[str, ReadingOptions], *, is_folder: bool) -> ReadingOptions:
    """The options of the nearest known folder, with the corpus that it gives to this path."""
    for folder in scan.ancestry(path):
        if options := folders.get(folder):
            first, inner, _ = path[len(folder) :].lstrip(os.sep).partition(os.sep)
            if options.corpus_per_folder and first and (inner or is_folder):
                return options._replace(corpus=first, corpus_per_folder=False)
            return options
    return ReadingOptions()


class Plan:
    """Everything that one sync will do. Making it reads files, but changes nothing."""

    def __init__(self, request: Request, catalogue: Catalogue) -> None:
        self._request = request
        self._catalogue = catalogue
        self._digests: dict[str, str] = {}
        self._folders = self._known_folders()
        self.change = Change()
        self.tasks: list[Task] = []
        self.problems: dict[str, Problem | None] = {}
        self.moved = self.unchanged = self.removed = 0

        found = self._walk()
        candidates = [item for item in found.values() if self._needs_attention(item)]
        sources = self._match_moves(candidates, found)
        self._follow_renamed_folders(sources)
        self.change.folders = catalogue.stored_folders(self._folders)
        departed = {record.id for record in sources.values()}
        for item in candidates:
            own = catalogue.records.get(item.path)
            self._decide(item, sources.get(item.path), own if own and own.id not in departed else None)
        self._note_missing(found, departed)

    def _known_folders(self) -> dict[str, ReadingOptions]:
        named, folders = self._request.named, dict(self._catalogue.folders)
        for root in filter(os.path.isdir, self._request.roots):
            options = _inherited(root, folders, is_folder=True)._replace(**named)
            for path in [path for path in folders if scan.is_under(path, root)]:
                folders[path] = folders[path]._replace(**named)
                if named.get("corpus_per_folder") and path != root:
                    corpus = _inherited(path, {root: options}, is_folder=True).corpus
                    folders[path] = folders[path]._replace(corpus=corpus, corpus_per_folder=False)
            folders[root] = options
        return folders

    def _is_within(self, path: str, paths: Collection[str]) -> bool:
        return bool(paths) and any(step in paths for step in scan.ancestry(path))

    def _walk(self) -> dict[str, Found]:
        walk, request = scan.Walk(self._catalogue.index), self._request
        starts = request.roots if request.only is None else sorted(request.only)
        found = (item for start in starts for item in walk.files(start, named=request.only is None))
        return {item.path: item for item in found if not self._is_within(item.met_at, request.busy)}

    def _options(self, item: Found, record: FileRecord | None, *, moved: bool = False) -> ReadingOptions:
        named = self._request.named
        # No signature marks a move whose reading was interrupted.
        moved = moved or bool(record and not record.signature)
        if record and not named and not moved:
            return record.options
        folder = os.path.dirname(item.met_at)
        inherited = _inherited(folder, self._folders, is_folder=True)
        options = (record.options if record else inherited)._replace(**named)
        per_folder = any(
            self._folders[step].corpus_per_folder for step in scan.ancestry(folder) if step in self._folders
        )
        if per_folder and (not record or moved or named.get("corpus_per_folder")) and "corpus" not in named:
            options = options._replace(corpus=inherited.corpus)
        return options._replace(corpus_per_folder=False)

    def note(self, item: Found, options: ReadingOptions, outcome: str, reason: str) -> None:
        stored = self._catalogue.paths.stored(item.path)
        self.problems[item.path] = Problem(stored, item.signature, options, outcome, reason)

    def _clear(self, path: str, *, unless: str = "") -> None:
        if (problem := self._catalogue.problems.get(path)) and problem.outcome != unless:
            self.problems[path] = None

    def _needs_attention(self, item: Found) -> bool:
        record, problem = self._catalogue.records.get(item.path), self._catalogue.problems.get(item.path)
        if item.outcome:
            self.note(item, ReadingOptions(), item.outcome, item.reason)
        elif record and (record.signature, record.options) == (item.signature, self._options(item, record)):
            self.unchanged += 1
            self._clear(item.path, unless="partial")
        elif (
            problem
            and (problem.signature, problem.options) == (item.signature, self._options(item, record))
            and (problem.outcome == "skipped" or not self._request.retry)
        ):
            self.problems[item.path] = problem
        else:
            return True
        return False

    def _digest(self, path: str) -> str:
        """Empty for a file that cannot be read; reading it properly will say why."""
        if path not in self._digests:
            self._digests[path] = ""
            with suppress(InputError):
                self._digests[path] = source.digest(path)
        return self._digests[path]

    def _has_left(self, path: str, record: FileRecord, found: Mapping[str, Found]) -> bool:
        if path in found and found[path].signature == record.signature:
            return False
        return scan.is_gone(path) or (os.path.isfile(path) and self._digest(path) not in ("", record.digest))

    def _match_moves(self, candidates: list[Found], found: Mapping[str, Found]) -> dict[str, FileRecord]:
        """For each file that is a known one under a new path, its record."""
        records = self._catalogue.records
        if not records or not candidates:
            return {}
        by_digest: dict[str, list[str]] = {}
        for path, record in records.items():
            by_digest.setdefault(record.digest, []).append(path)
        left: dict[str, list[str]] = {}
        sources = {}
        for item in candidates:
            digest = self._digest(item.path)
            if digest in by_digest and (item.path not in records or records[item.path].digest != digest):
                if digest not in left:
                    left[digest] = [
                        path for path in by_digest[digest][::-1] if self._has_left(path, records[path], found)
                    ]
                if left[digest]:
                    sources[item.path] = records[left[digest].pop()]
        return sources

    def _follow_renamed_folders(self, sources: Mapping[str, FileRecord]) -> None:
        """A known folder that is gone, and whose files turn up under another name, takes its options along."""
        known = self._catalogue.folders
        renames = {
            (os.path.dirname(self._catalogue.paths.resolved(record.path)), os.path.dirname(path))
            for path, record in sources.items()
        }
        for old, new in sorted(renames):
            for before, after in zip(scan.ancestry(old), scan.ancestry(new), strict=False):
                if before in known and after not in known and not os.path.exists(before):
                    self._folders[after] = known[before]._replace(**self._request.named)
                    self._folders.pop(before, None)
                if os.path.basename(before) != os.path.basename(after):
                    break

    def _decide(self, item: Found, moved: FileRecord | None, own: FileRecord | None) -> None:
        record = moved or own
        # A path that a move has just emptied keeps its options, as a rotated log's does.
        options = self._options(item, record or self._catalogue.records.get(item.path), moved=bool(moved))
        if moved and own:
            self.change.forget(own)
            self.removed += 1
        if not record:
            self.tasks.append(Task(item, options, None))
            return
        same_layout = layout_by_name(record.path) == layout_by_name(item.path)
        intact = record.digest == self._digest(item.path) and record.options == options and same_layout
        if moved:
            self.moved += 1
            old = self._catalogue.paths.resolved(record.path)
            if (problem := self._catalogue.problems.get(old)) and problem.outcome == "partial":
                self.note(item, options, problem.outcome, problem.reason)
        if moved or intact:
            stored = self._catalogue.paths.stored(item.path)
            # A moved file that must be read again has no digest until it has been.
            record = replace(record, path=stored, signature=item.signature * intact, digest=record.digest * same_layout)
            self.change.records.append(record)
        if not intact:
            self.tasks.append(Task(item, options, record))
        elif item.path not in self.problems:
            self.unchanged += not moved
            self._clear(item.path, unless="" if moved else "partial")

    def _note_missing(self, found: Mapping[str, Found], departed: set[int]) -> None:
        request, catalogue = self._request, self._catalogue
        scope = set(request.roots if request.only is None else request.only)
        prunable: set[str] | None = None
        for path in (catalogue.records.keys() | catalogue.problems.keys()) - found.keys():
            record = catalogue.records.get(path)
            if record and record.id in departed:
                self._clear(path)
            elif not self._is_within(path, scope) or self._is_within(path, request.busy):
                continue
            elif not record:
                self._clear(path)
            elif scan.is_gone(path):
                prunable = self._prunable() if prunable is None else prunable
                if self._is_within(path, prunable):
                    self.change.forget(record)
                    self.removed += 1
                    self._clear(path)
                else:
                    why = "--prune spares a folder with no text left" if request.prune else "--prune takes it out"
                    self.note(Found(path, path), record.options, "vanished", f"is gone, but stays in the index; {why}")

    def _is_text(self, item: Found) -> bool:
        if item.outcome:
            return False
        with suppress(InputError):
            return item.path in self._catalogue.records or bool(Reading(item.path, self._options(item, None), "words"))
        return False

    def _prunable(self) -> set[str]:
        """The named folders that still show some text. An unmounted drive leaves an empty one."""
        folders = filter(os.path.isdir, self._request.roots if self._request.prune else ())
        return {root for root in folders if any(map(self._is_text, scan.Walk(self._catalogue.index).files(root)))}
