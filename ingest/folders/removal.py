"""`remove`: taking files, folders or a corpus out of the index."""

import os
from contextlib import suppress
from dataclasses import replace

from lexspace.errors import InputError, NotFoundError, UsageError
from lexspace.ingest.change import Change
from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.sync import Summary, located_catalogue
from lexspace.ingest.update import Update
from lexspace.store import files
from lexspace.store.database import Database
from lexspace.store.files import FileRecord, Problem
from lexspace.text import source
from lexspace.text.source import FilePath


def _spellings(path: FilePath) -> set[str]:
    """Where a path leads, and the link that it may itself be."""
    folder, name = os.path.split(os.path.abspath(path))
    link = os.path.join(os.path.realpath(folder), name)
    return {scan.printable(os.path.realpath(path))} | ({scan.printable(link)} if os.path.islink(link) else set())


def _linked_from(catalogue: Catalogue, targets: set[str]) -> set[str]:
    """Where the catalogue does not know how its files were reached, the links that are there now tell."""
    unknown = {path for path, record in catalogue.records.items() if record.route is None}
    found = scan.Walk(catalogue.index).files(sorted(targets) if unknown else [])
    return {item.path for item in found if item.path in unknown and not scan.is_within(item.path, catalogue.folders)}


def _targets(catalogue: Catalogue, paths: list[FilePath], held: list[FileRecord | Problem]) -> set[str]:
    known = {name for item in held for name in (catalogue.paths.resolved(item.path), catalogue.name(item))}
    ancestors = {step for path in known | catalogue.folders.keys() for step in scan.ancestry(path)}

    def holds_any(places: set[str]) -> bool:
        return not places.isdisjoint(ancestors) or any(catalogue.lies_in(item, places) for item in held)

    targets = set()
    for path in [os.fspath(given) for given in paths]:
        places = _spellings(path)
        if not os.path.exists(path) and not holds_any(places):
            # A file may also be named as the `files` view shows it.
            places = {catalogue.paths.resolved(path)}
        if not path or not holds_any(places):
            raise NotFoundError(
                f"The index holds nothing at {path!r}. `lexspace sql 'FROM files'` lists what it holds."
            )
        targets |= places
    return targets | _linked_from(catalogue, targets)


def _left_out(path: str, record: FileRecord) -> Problem | None:
    """What keeps a watcher from bringing back a file that is still there."""
    with suppress(OSError, InputError):
        signature = scan.signature_of(os.stat(path))
        if os.path.isfile(path):
            digest = record.digest if signature == record.signature else source.digest(path)
            return Problem(record.path, signature, record.options, "removed", "", record.route, digest)
    return None


def _planned(catalogue: Catalogue, paths: list[FilePath], corpus: str | None) -> tuple[Change, Summary]:
    if not paths and corpus is None:
        raise UsageError("Name the files or folders to remove, or give --corpus.")
    problems = [item for item in catalogue.problems.values() if item.outcome != "removed"]
    targets = _targets(catalogue, paths, [*catalogue.records.values(), *problems])
    if corpus is not None:
        files.find_corpus({record.options.corpus: record.corpus for record in catalogue.records.values()}, corpus)

    def chosen(item: FileRecord | Problem) -> bool:
        return corpus in (None, item.options.corpus) and (not targets or catalogue.lies_in(item, targets))

    kept = {
        path: options
        for path, options in catalogue.folders.items()
        if corpus not in (None, options.corpus) or (targets and not scan.is_within(path, targets))
    }
    change, summary = Change(folders=catalogue.stored_folders(kept)), Summary()
    change.problems = {item.path: None for item in problems if chosen(item)}
    for path, record in catalogue.records.items():
        if chosen(record):
            change.forget(record)
            change.problems[record.path] = _left_out(path, record)
            summary.removed, summary.tokens = summary.removed + 1, summary.tokens - record.tokens
    return change, summary


def preview(database: Database, paths: list[FilePath], corpus: str | None) -> Summary:
    with database.read() as session:
        catalogue = Catalogue(database.path, session, list(map(os.path.realpath, paths)))
    return _planned(catalogue, paths, corpus)[1]


def remove(update: Update, paths: list[FilePath], corpus: str | None) -> Summary:
    # First finish a killed run, which may be this very removal.
    update.settle()
    update.publish()
    change, summary = _planned(located_catalogue(update, list(map(os.path.realpath, paths))), paths, corpus)
    if change:
        update.settings.last_change = summary.figures()
        update.commit(change)
        update.settle()
    return replace(summary, refitted=len(update.refitted))
