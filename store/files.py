"""The catalogue: corpora, folders, files, and the files that could not be read."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, NamedTuple

from lexspace.errors import NotFoundError
from lexspace.store.session import Session

Unit = Literal["file", "line", "paragraph"]
Layout = Literal["auto", "text", "jsonl", "csv", "tsv", "parsed"]


class ReadingOptions(NamedTuple):
    """How a file is read and where it goes. A folder's are the defaults for new files under it."""

    corpus: str = "default"
    unit: Unit = "file"
    encoding: str = "utf-8"
    field: str | None = None
    layout: Layout = "auto"
    corpus_per_folder: bool = False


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
    passages: int = 0
    tokens: int = 0
    parsed: bool = False
    # The path through links by which it was reached: empty if by its own name, and None if that is not known.
    route: str | None = ""


@dataclass(slots=True)
class Problem:
    """What is amiss with a file as it was at `signature`.

    The outcome is `skipped`, `failed`, `partial`, `waiting` or `vanished`; or `removed`, for a file that was taken
    out while it held `digest`, and that a watcher must leave out.
    """

    path: str
    signature: str
    options: ReadingOptions
    outcome: str
    reason: str
    route: str | None = ""
    digest: str = ""


class Paths:
    """Stored paths are relative to the index's folder, so that index and corpus can move together."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._stored_folders: dict[str, str] = {}
        self._resolved_folders: dict[str, str] = {}

    def stored(self, resolved: str) -> str:
        folder, name = os.path.split(resolved)
        if folder not in self._stored_folders:
            related = os.path.commonpath([folder, self._home]) != os.sep
            relative = os.path.relpath(folder, self._home) if related else folder
            self._stored_folders[folder] = "" if relative == os.curdir else relative
        return os.path.join(self._stored_folders[folder], name)

    def resolved(self, stored: str) -> str:
        folder, name = os.path.split(stored)
        if folder not in self._resolved_folders:
            self._resolved_folders[folder] = os.path.normpath(os.path.join(self._home, folder))
        return os.path.join(self._resolved_folders[folder], name)


@cache
def _encode(options: ReadingOptions) -> str:
    return json.dumps(options._asdict())


@cache
def _decode(options: str) -> ReadingOptions:
    return ReadingOptions(**json.loads(options))


def _columns(records: Sequence[FileRecord] | Sequence[Problem]) -> dict[str, list[Any]]:
    columns = {item.name: [getattr(record, item.name) for record in records] for item in fields(records[0])}
    return {**columns, "options": list(map(_encode, columns["options"]))}


def find_corpus(corpora: Mapping[str, int], name: str) -> int:
    if name not in corpora:
        raise NotFoundError(f"There is no corpus {name!r}. The index holds: {', '.join(corpora) or 'none'}.")
    return corpora[name]


def save_corpora(session: Session, corpora: Mapping[str, int]) -> None:
    """Store the corpora that hold a file, and only those."""
    session.run("DELETE FROM store_corpus")
    session.run(
        "INSERT INTO store_corpus SELECT * FROM (SELECT unnest(?::INTEGER[]) AS id, unnest(?::VARCHAR[])) "
        "WHERE id IN (SELECT corpus FROM store_file)",
        list(corpora.values()),
        list(corpora),
    )


def load_folders(session: Session) -> dict[str, ReadingOptions]:
    return {path: _decode(options) for path, options in session.rows("SELECT path, options FROM store_folder")}


def save_folders(session: Session, folders: Mapping[str, ReadingOptions]) -> None:
    session.run("DELETE FROM store_folder")
    session.run(
        "INSERT INTO store_folder SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])",
        list(folders),
        list(map(_encode, folders.values())),
    )


def load_files(session: Session, corpus: int | None = None) -> list[FileRecord]:
    """Files in the order of their ids."""
    found = session.rows("SELECT * FROM store_file WHERE $1::INTEGER IS NULL OR corpus = $1 ORDER BY id", corpus)
    return [FileRecord(row[0], row[1], row[2], _decode(row[3]), *row[4:]) for row in found]


def save_files(session: Session, records: Sequence[FileRecord], removed: Iterable[int] = ()) -> None:
    """Of two records for one file, the later stands."""
    latest = {record.id: record for record in records}
    session.delete("store_file", "id", [*removed, *latest])
    if latest:
        session.insert("store_file", _columns(list(latest.values())))


def load_problems(session: Session) -> list[Problem]:
    found = session.rows("SELECT * FROM store_problem ORDER BY path")
    return [Problem(row[0], row[1], _decode(row[2]), *row[3:]) for row in found]


def save_problems(session: Session, problems: Mapping[str, Problem | None]) -> None:
    """Record each path's problem, or that it no longer has one."""
    session.delete("store_problem", "path", list(problems))
    if current := [problem for problem in problems.values() if problem]:
        session.insert("store_problem", _columns(current))


def corpus_totals(session: Session) -> list[tuple[Any, ...]]:
    """Name, id, files, documents and tokens of each corpus."""
    return session.rows(
        "SELECT name, c.id, count(*), sum(documents), sum(tokens) "
        "FROM store_file f JOIN store_corpus c ON c.id = f.corpus GROUP BY name, c.id ORDER BY name"
    )


def copies(session: Session) -> list[tuple[Any, ...]]:
    """Each file whose content is held twice, beside the first that holds it."""
    return session.rows(
        "SELECT path, first(path) OVER (PARTITION BY digest ORDER BY id) AS original FROM store_file "
        "WHERE tokens > 0 QUALIFY path <> original ORDER BY path"
    )
