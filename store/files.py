"""The catalogue: corpora, folders, files, and the files that could not be read."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from lexspace.store.session import Session
from lexspace.text.documents import ReadingOptions

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class Corpus:
    """`pairs` and `pair_changes` are its rows in the two tables of co-occurrences."""

    id: int
    files: int = 0
    documents: int = 0
    tokens: int = 0
    pairs: int = 0
    pair_changes: int = 0


@dataclass(slots=True)
class FileRecord:
    id: int
    path: str
    corpus: int
    options: ReadingOptions
    # Size and times when the file was read, and the hash of its decompressed content.
    signature: str
    digest: str = ""
    documents: int = 0
    tokens: int = 0
    # The path through links by which it was reached: empty if by its own name, and None if that is not known.
    route: str | None = ""
    # The reader and its version; empty if that is not known.
    reader: str = ""
    # The fields that its name or a table of metadata gave to all its documents, as JSON.
    fields: str = "{}"


@dataclass(slots=True)
class Problem:
    """What is amiss with a file as it was at `signature`.

    The outcome is `skipped`, `failed`, `partial`, `waiting`, `unclear` or `vanished`; or `removed`, for a file
    that was taken
    out while it held `digest`, and that a watcher must leave out.
    """

    path: str
    signature: str
    options: ReadingOptions
    outcome: str
    reason: str
    route: str | None = ""
    digest: str = ""
    # The readers that there were, so that a new one gets its turn.
    readers: str = ""


@dataclass
class CatalogueChange:
    """Problems are by stored path, with None for one that is over. `folders`, if given, are all of them."""

    records: list[FileRecord] = field(default_factory=list)
    forgotten: list[int] = field(default_factory=list)
    problems: dict[str, Problem | None] = field(default_factory=dict)
    folders: dict[str, ReadingOptions] | None = None

    def __bool__(self) -> bool:
        return bool(self.records or self.forgotten or self.problems or self.folders is not None)


class Paths:
    """Stored paths are relative to the index's folder, so that index and corpus can move together."""

    def __init__(self, home: str) -> None:
        self.home = home
        self._stored_folders: dict[str, str] = {}
        self._resolved_folders: dict[str, str] = {}

    def stored(self, resolved: str) -> str:
        folder, name = os.path.split(resolved)
        if folder not in self._stored_folders:
            related = os.path.commonpath([folder, self.home]) != os.sep
            relative = os.path.relpath(folder, self.home) if related else folder
            self._stored_folders[folder] = "" if relative == os.curdir else relative
        return os.path.join(self._stored_folders[folder], name)

    def resolved(self, stored: str) -> str:
        folder, name = os.path.split(stored)
        if folder not in self._resolved_folders:
            self._resolved_folders[folder] = os.path.normpath(os.path.join(self.home, folder))
        return os.path.join(self._resolved_folders[folder], name)


@cache
def _encode(options: ReadingOptions) -> str:
    return json.dumps({name: value for name, value in options._asdict().items() if value is not None})


@cache
def _decode(options: str) -> ReadingOptions:
    return ReadingOptions(**json.loads(options))


def _columns(records: Sequence[FileRecord] | Sequence[Problem]) -> dict[str, list[Any]]:
    columns = {item.name: [getattr(record, item.name) for record in records] for item in fields(records[0])}
    return {**columns, "options": list(map(_encode, columns["options"]))}


def load_corpora(session: Session) -> dict[str, Corpus]:
    return {name: Corpus(number, *rest) for number, name, *rest in session.rows("FROM store_corpus ORDER BY name")}


def save_corpora(session: Session, corpora: Mapping[str, Corpus]) -> None:
    session.run("DELETE FROM store_corpus")
    if corpora:
        columns = zip(
            (item.name for item in fields(Corpus)), zip(*map(astuple, corpora.values()), strict=True), strict=True
        )
        session.insert("store_corpus", {"name": list(corpora), **dict(columns)})


def load_folders(session: Session) -> dict[str, ReadingOptions]:
    return {path: _decode(options) for path, options in session.rows("SELECT path, options FROM store_folder")}


def _records(found: Iterable[tuple[Any, ...]]) -> list[FileRecord]:
    return [FileRecord(row[0], row[1], row[2], _decode(row[3]), *row[4:]) for row in found]


def load_files(session: Session) -> list[FileRecord]:
    """Files in the order of their ids."""
    return _records(session.rows("SELECT * FROM store_file ORDER BY id"))


def load_some_files(
    session: Session, *, paths: Collection[str] = (), folders: Collection[str] = (), digests: Collection[str] = ()
) -> list[FileRecord]:
    """Those with these stored paths, under these stored folders, with these digests, or reached through a link."""
    found = session.rows(
        """SELECT * FROM store_file WHERE route <> '' OR path IN (SELECT unnest(?::VARCHAR[]))
           OR digest IN (SELECT unnest(?::VARCHAR[]))
           OR len(list_filter(?::VARCHAR[], lambda folder: starts_with(path, folder))) > 0 ORDER BY id""",
        list(paths),
        list(digests),
        list(folders),
    )
    return _records(found)


def load_problems(session: Session) -> list[Problem]:
    found = session.rows("SELECT * FROM store_problem ORDER BY path")
    return [Problem(row[0], row[1], _decode(row[2]), *row[3:]) for row in found]


def save(session: Session, change: CatalogueChange) -> None:
    """Of two records for one file, the later stands."""
    latest = {record.id: record for record in change.records}
    session.delete("store_file", "id", np.array([*change.forgotten, *latest]))
    if latest:
        session.insert("store_file", _columns(list(latest.values())))
    session.delete("store_problem", "path", list(change.problems))
    if current := [problem for problem in change.problems.values() if problem]:
        session.insert("store_problem", _columns(current))
    if change.folders is not None:
        session.run("DELETE FROM store_folder")
        if change.folders:
            session.insert(
                "store_folder", {"path": list(change.folders), "options": list(map(_encode, change.folders.values()))}
            )


def count_by_corpus(session: Session) -> dict[int, int]:
    return dict(session.rows("SELECT corpus, count(*) FROM store_file GROUP BY corpus"))


def paths_in_order(session: Session) -> pa.Table:
    return session.table("SELECT id, path FROM store_file ORDER BY path")


def troubles(session: Session, most: int) -> list[tuple[Any, ...]]:
    """The first files with each kind of problem, or held twice: path, outcome, reason, and how many there are."""
    return session.rows(
        """SELECT *, count(*) OVER (PARTITION BY outcome) FROM (
               SELECT path, outcome, reason FROM store_problem
               UNION ALL
               SELECT f.path, 'held twice', 'same content as ' || original FROM store_file f JOIN (
                   SELECT digest, arg_min(path, id) AS original FROM store_file WHERE tokens > 0 AND digest <> ''
                   GROUP BY digest HAVING count(*) > 1) USING (digest)
               WHERE f.path <> original AND f.tokens > 0)
           QUALIFY row_number() OVER (PARTITION BY outcome ORDER BY path) <= ? ORDER BY outcome, path""",
        most,
    )
