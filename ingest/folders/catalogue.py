"""The index's files, problems and folders, by where they are now."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from lexspace.ingest.change import Change
from lexspace.ingest.folders import scan
from lexspace.store import files, settings
from lexspace.store.files import FileRecord, Paths, Problem, ReadingOptions
from lexspace.store.session import Session

Entry = TypeVar("Entry", FileRecord, Problem)


class _Locator:
    """After the index has moved: whether each stored path moved with it, or stayed behind."""

    def __init__(self, paths: Paths, earlier_home: str, roots: Collection[str], taken: Collection[str]) -> None:
        self._paths = paths
        self._earlier = Paths(earlier_home) if earlier_home else None
        self._roots = roots
        self._taken = taken
        self._above_roots = list(dict.fromkeys(step for root in roots for step in scan.ancestry(root)))

    def _places_behind(self, stored: str, here: str) -> Iterator[str]:
        if self._earlier:
            yield self._earlier.resolved(stored)
        elif not os.path.exists(os.path.dirname(here) if os.sep in stored else here):
            # Nothing says where the index was, so only the paths that are named now can show it.
            tail = os.sep.join(name for name in stored.split(os.sep) if name != os.pardir)
            places = (os.path.join(folder, tail) for folder in self._above_roots)
            yield from (place for place in places if os.path.lexists(place) and self._is_named(place))

    def _is_named(self, path: str) -> bool:
        return scan.is_within(path, self._roots) or path in self._above_roots

    def _likelihood(self, path: str) -> tuple[bool, bool, bool]:
        return os.path.lexists(path), self._is_named(path), os.path.exists(os.path.dirname(path))

    def __call__(self, stored: str) -> str:
        """The path as it is to be stored from now on."""
        here = self._paths.resolved(stored)
        others = [place for place in self._places_behind(stored, here) if place not in self._taken]
        return self._paths.stored(max([here, *others], key=self._likelihood))

    def entry(self, item: Entry) -> Entry:
        return replace(item, path=self(item.path), route=item.route and self(item.route))


class Catalogue:
    """`relocation` brings the stored paths in line with this view of them, if the index has moved."""

    def __init__(self, index: Path, session: Session | None, roots: Collection[str]) -> None:
        self.index = index
        self.home = str(index.parent)
        self.paths = Paths(self.home)
        self.relocation: Change | None = None
        self._real = cache(os.path.realpath)
        records = files.load_files(session) if session else []
        problems = files.load_problems(session) if session else []
        folders = files.load_folders(session) if session else {}
        if session and (records or problems or folders) and (earlier := settings.load(session).home) != self.home:
            located = _Locator(self.paths, earlier, roots, {self.paths.resolved(item.path) for item in records})
            cleared = dict.fromkeys(item.path for item in problems)
            records, problems = list(map(located.entry, records)), list(map(located.entry, problems))
            folders = {located(path): options for path, options in folders.items()}
            self.relocation = Change(records, [], cleared | {item.path: item for item in problems}, folders)
        self.records = {self.paths.resolved(item.path): item for item in records}
        self.problems = {self.paths.resolved(item.path): item for item in problems}
        self.folders = {self.paths.resolved(path): item for path, item in folders.items()}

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
