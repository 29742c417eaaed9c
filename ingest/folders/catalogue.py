"""The index's files, problems and folders, by where they are now."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from lexspace.ingest.folders import scan
from lexspace.store import files, settings
from lexspace.store.files import CatalogueChange, FileRecord, Paths, Problem
from lexspace.store.session import Session
from lexspace.text.documents import ReadingOptions

Entry = TypeVar("Entry", FileRecord, Problem)
Opener = Callable[[], AbstractContextManager[Session]]

# With more folders to look under than this, loading every file is quicker.
_MOST_FOLDERS = 50


class _Locator:
    """After the index has moved: a known folder or file that is not beside it, but is named where it was, stayed."""

    def __init__(self, paths: Paths, homes: list[str], roots: Collection[str], folders: Collection[str]) -> None:
        self._paths = paths
        self._homes = [Paths(home) if home else None for home in reversed(homes)]
        self._roots = roots
        self._above_roots = list(dict.fromkeys(step for root in roots for step in scan.ancestry(root)))
        self._folders = {paths.resolved(stored): stored for stored in folders}
        self._found = cache(self._find)
        self.any_missing = False

    def _places_behind(self, stored: str) -> Iterator[str]:
        for home in self._homes:
            if home:
                yield home.resolved(stored)
            else:
                # Nothing says where the index was, so only the paths that are named now can show it.
                tail = os.sep.join(name for name in stored.split(os.sep) if name != os.pardir)
                yield from (os.path.join(folder, tail) for folder in self._above_roots)

    def _find(self, stored: str) -> str:
        here = self._paths.resolved(stored)
        if os.path.lexists(here):
            return here
        for place in self._places_behind(stored):
            if os.path.lexists(place) and (scan.is_within(place, self._roots) or place in self._above_roots):
                return place
        self.any_missing = True
        return here

    def __call__(self, stored: str) -> str:
        """The path as it is to be stored from now on. Files go with the outermost known folder that can tell."""
        here = self._paths.resolved(stored)
        holding = [step for step in scan.ancestry(here) if step in self._folders]
        # The index's own folder is always there, and so tells nothing.
        anchor = next((step for step in reversed(holding) if not scan.is_under(self._paths.home, step)), here)
        return self._paths.stored(self._found(self._folders.get(anchor, stored)) + here[len(anchor) :])

    def entries(self, items: list[Entry]) -> list[Entry]:
        taken = {item.path for item in items}
        moved = (replace(item, path=self(item.path), route=item.route and self(item.route)) for item in items)
        return [old if new.path in taken else new for old, new in zip(items, moved, strict=True)]


class Catalogue:
    """`records` has the files that have been loaded so far.

    If the index has moved, `relocation` brings the stored paths in line with this view of them.
    """

    def __init__(self, index: Path, opener: Opener | None, roots: Collection[str]) -> None:
        self.index = index
        self.paths = Paths(str(index.parent))
        self.homes = [self.paths.home]
        self.relocation = CatalogueChange()
        self.records: dict[str, FileRecord] = {}
        self.has_files = False
        self._opener = opener
        self._real = cache(os.path.realpath)
        problems: list[Problem] = []
        folders: dict[str, ReadingOptions] = {}
        if opener:
            with opener() as session:
                problems, folders = files.load_problems(session), files.load_folders(session)
                self.has_files = any(corpus.files for corpus in files.load_corpora(session).values())
                if (homes := settings.load(session).homes) and homes != self.homes:
                    problems, folders = self._relocate(files.load_files(session), problems, folders, homes, roots)
        self._opener = self._opener if self.has_files else None
        self.problems = {self.paths.resolved(item.path): item for item in problems}
        self.folders = {self.paths.resolved(path): item for path, item in folders.items()}

    def _relocate(
        self,
        records: list[FileRecord],
        problems: list[Problem],
        folders: dict[str, ReadingOptions],
        homes: list[str],
        roots: Collection[str],
    ) -> tuple[list[Problem], dict[str, ReadingOptions]]:
        located = _Locator(self.paths, homes, roots, folders)
        now_records, now_problems = located.entries(records), located.entries(problems)
        now_folders = {located(path): options for path, options in folders.items()}
        self.relocation.records = [new for old, new in zip(records, now_records, strict=True) if new != old]
        if now_problems != problems:
            self.relocation.problems = {
                **dict.fromkeys(item.path for item in problems),
                **{p.path: p for p in now_problems},
            }
        self.relocation.folders = None if now_folders == folders else now_folders
        if located.any_missing:
            self.homes = [*(home for home in homes if home and home != self.paths.home), self.paths.home]
        self._hold(now_records)
        self._opener = None
        return now_problems, now_folders

    def _hold(self, records: Iterable[FileRecord]) -> None:
        self.records = {self.paths.resolved(item.path): item for item in records} | self.records

    def load_all(self) -> None:
        if self._opener:
            with self._opener() as session:
                self._hold(files.load_files(session))
        self._opener = None

    def load(
        self, *, paths: Collection[str] = (), folders: Collection[str] = (), digests: Collection[str] = ()
    ) -> None:
        """Those at these resolved paths or under these folders, with these digests, or reached through a link."""
        if len(folders) > _MOST_FOLDERS or any(scan.is_under(self.paths.home, folder) for folder in folders):
            self.load_all()
        if self._opener and (paths or folders or digests):
            stored = [self.paths.stored(path) for path in paths]
            prefixes = [self.paths.stored(os.path.join(folder, "_"))[:-1] for folder in folders]
            with self._opener() as session:
                self._hold(files.load_some_files(session, paths=stored, folders=prefixes, digests=digests))

    def stored_folders(self, folders: Mapping[str, ReadingOptions]) -> dict[str, ReadingOptions] | None:
        """Folders as a change takes them: None if they are as stored."""
        storable = {path: options for path, options in folders.items() if scan.printable(path) == path}
        return None if storable == self.folders else {self.paths.stored(path): item for path, item in storable.items()}

    def name(self, item: FileRecord | Problem) -> str:
        """The path that the user knows it by."""
        return self.paths.resolved(item.route or item.path)

    def lies_in(self, item: FileRecord | Problem, places: Collection[str]) -> bool:
        """Whether the file, or a link on the way to it, is one of these resolved paths or lies under one."""
        if scan.is_within(self.paths.resolved(item.path), places):
            return True
        if not item.route:
            return False
        route = self.name(item)
        return any(
            step in places
            or os.path.join(self._real(os.path.dirname(step)), os.path.basename(step)) in places
            or (step != route and self._real(step) in places)
            for step in scan.ancestry(route)
        )

    def is_gone(self, item: FileRecord | Problem) -> bool:
        """Whether the file is gone for certain, or its name no longer leads to it."""
        path, name = self.paths.resolved(item.path), self.name(item)
        return scan.is_gone(path) or scan.is_gone(name) or (os.path.exists(name) and os.path.realpath(name) != path)
