"""Recognising a known file under a new path."""

import os
from collections.abc import Callable, Mapping

from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.scan import Found
from lexspace.store.files import FileRecord


class Moves:
    """`sources` has the record of each file that is a known one, and `renames` the old name of each folder.

    `superseded` are the records whose link now leads to a file that the index holds anyway.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        found: Mapping[str, Found],
        candidates: list[Found],
        missing: list[FileRecord],
        digest: Callable[[str], str],
    ) -> None:
        """`candidates` are the files that are new or changed, and `missing` the records that were not found."""
        self._catalogue = catalogue
        self._found = found
        self._digest = digest
        self.sources: dict[str, FileRecord] = {}
        self.renames: dict[str, str] = {}
        self.superseded: list[FileRecord] = []
        if catalogue.has_files and candidates:
            catalogue.load(digests={digest(item.path) for item in candidates})
            self._match_content(candidates)
        self._match_links(missing)
        self._find_renames()
        catalogue.load(folders=set(self.renames.values()))
        self._match_names(candidates)

    def departed(self) -> set[int]:
        return {record.id for record in (*self.sources.values(), *self.superseded)}

    def _has_left(self, path: str, record: FileRecord) -> bool:
        if path in self._found:
            return self._found[path].signature != record.signature and self._digest(path) not in ("", record.digest)
        return self._catalogue.is_gone(record) or (
            bool(scan.signature_at(path)) and self._digest(path) not in ("", record.digest)
        )

    def _match_content(self, candidates: list[Found]) -> None:
        records = self._catalogue.records
        by_digest: dict[str, list[str]] = {}
        for path, record in records.items():
            by_digest.setdefault(record.digest, []).append(path)
        left: dict[str, list[str]] = {}
        for item in candidates:
            digest = self._digest(item.path)
            if digest in by_digest and (item.path not in records or records[item.path].digest != digest):
                if digest not in left:
                    left[digest] = [path for path in by_digest[digest][::-1] if self._has_left(path, records[path])]
                if left[digest]:
                    self.sources[item.path] = records[left[digest].pop()]

    def _is_new(self, path: str) -> bool:
        return path not in self._catalogue.records and path not in self.sources

    def _match_links(self, missing: list[FileRecord]) -> None:
        """A name that leads to another file than it did has new content, as if it had been edited."""
        departed = self.departed()
        for record in missing:
            target = self._found.get(os.path.realpath(self._catalogue.name(record)))
            if record.id not in departed and target and not target.outcome:
                if self._is_new(target.path):
                    self.sources[target.path] = record
                else:
                    self.superseded.append(record)

    def _find_renames(self) -> None:
        folders = {
            (os.path.dirname(self._catalogue.paths.resolved(record.path)), os.path.dirname(path), bool(record.route))
            for path, record in self.sources.items()
        }
        for old, new, linked in sorted(folders):
            for before, after in zip(scan.ancestry(old), scan.ancestry(new), strict=False):
                if before != after and (linked or not os.path.exists(before)):
                    self.renames[after] = before
                if os.path.basename(before) != os.path.basename(after):
                    break

    def _match_names(self, candidates: list[Found]) -> None:
        """In a renamed folder, a file that was also edited still has its name."""
        departed = self.departed()
        for path in [item.path for item in candidates if self.renames and self._is_new(item.path)]:
            folder = next((step for step in scan.ancestry(path) if step in self.renames), None)
            record = folder and self._catalogue.records.get(self.renames[folder] + path[len(folder) :])
            if record and record.id not in departed and self._catalogue.is_gone(record):
                self.sources[path] = record
                departed.add(record.id)
