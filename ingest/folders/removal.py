"""`remove`: taking files, folders or a corpus out of the index."""

import os
from contextlib import suppress

import numpy as np

from lexspace.errors import InputError, NotFoundError, UsageError
from lexspace.ingest.change import Change
from lexspace.ingest.folders import scan
from lexspace.ingest.folders.catalogue import Catalogue
from lexspace.ingest.folders.sync import located_catalogue
from lexspace.ingest.update import Update
from lexspace.results import Summary
from lexspace.store.database import Database
from lexspace.store.files import CatalogueChange, FileRecord, Problem
from lexspace.store.state import State
from lexspace.text import archives, source
from lexspace.text.source import FilePath


def _spellings(path: FilePath) -> set[str]:
    """Where a path leads, and the link that it may itself be."""
    link = scan.as_link(os.path.abspath(path))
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
    with suppress(InputError):
        if signature := scan.signature_at(path):
            digest = record.digest if signature == record.signature else source.digest(path)
            return Problem(record.path, signature, record.options, "removed", "", record.route, digest)
    return None


def _planned(state: State, catalogue: Catalogue, paths: list[FilePath], corpus: str | None) -> tuple[Change, Summary]:
    if not paths and corpus is None:
        raise UsageError("Name the files or folders to remove, or give --corpus or --id.")
    named = {place for path in paths for place in _spellings(path)}
    if named and all(os.path.isfile(path) and not archives.is_folder(path) for path in paths):
        catalogue.load(paths=named)
    else:
        catalogue.load_all()
    problems = [item for item in catalogue.problems.values() if item.outcome != "removed"]
    targets = _targets(catalogue, paths, [*catalogue.records.values(), *problems])
    number = None if corpus is None else state.corpus(corpus).id

    def chosen(item: FileRecord | Problem) -> bool:
        return corpus in (None, item.options.corpus) and (not targets or catalogue.lies_in(item, targets))

    kept = {
        path: options
        for path, options in catalogue.folders.items()
        if corpus not in (None, options.corpus) or (targets and not scan.is_within(path, targets))
    }
    gone = {path: record for path, record in catalogue.records.items() if chosen(record)}
    files = CatalogueChange(forgotten=[record.id for record in gone.values()], folders=catalogue.stored_folders(kept))
    files.problems = {item.path: None for item in problems if chosen(item)}
    files.problems |= {record.path: _left_out(path, record) for path, record in gone.items()}
    documents = state.documents
    # A whole corpus takes with it the documents that belong to no file.
    added = np.flatnonzero(documents.live & (documents.file == 0) & (documents.corpus == number) & (not paths))
    removed = [rows for rows in (*documents.rows_by_file(files.forgotten).values(), added) if len(rows)]
    tokens = sum(int(documents.sizes(rows).sum()) for rows in removed)
    return Change(removed, catalogue=files), Summary(removed=len(gone) + len(added), tokens=-tokens)


def preview(state: State, database: Database, paths: list[FilePath], corpus: str | None) -> Summary:
    catalogue = Catalogue(database.path, database.read, list(map(os.path.realpath, paths)))
    return _planned(state, catalogue, paths, corpus)[1]


def remove(update: Update, paths: list[FilePath], corpus: str | None) -> Summary:
    # First finish a killed run, which may be this very removal.
    update.settle()
    change, summary = _planned(
        update.draft, located_catalogue(update, list(map(os.path.realpath, paths))), paths, corpus
    )
    update.draft.settings.last_change = summary.figures()
    update.commit(change)
    return summary
