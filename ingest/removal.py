"""`remove`: taking files, folders or a corpus out of the index."""

import os

from lexspace.errors import NotFoundError, UsageError
from lexspace.ingest import scan
from lexspace.ingest.change import Change
from lexspace.ingest.plan import Catalogue
from lexspace.ingest.readers.source import FilePath
from lexspace.ingest.sync import Summary
from lexspace.ingest.update import Update
from lexspace.store import files
from lexspace.store.database import Database


def _targets(catalogue: Catalogue, paths: list[FilePath]) -> set[str]:
    known = catalogue.records.keys() | catalogue.problems.keys() | catalogue.folders.keys()
    ancestors = {step for path in known for step in scan.ancestry(path)}
    targets = set()
    for path in [os.fspath(given) for given in paths]:
        target = os.path.realpath(path)
        if target not in ancestors and not os.path.exists(path):
            # A file may also be named as the `files` view shows it.
            target = catalogue.paths.resolved(path)
        if not path or target not in ancestors:
            raise NotFoundError(
                f"The index holds nothing at {path!r}. `lexspace sql 'FROM files'` lists what it holds."
            )
        targets.add(target)
    return targets


def _planned(catalogue: Catalogue, paths: list[FilePath], corpus: str | None) -> tuple[Change, Summary]:
    if not paths and corpus is None:
        raise UsageError("Name the files or folders to remove, or give --corpus.")
    targets = _targets(catalogue, paths)
    if corpus is not None:
        files.find_corpus({record.options.corpus: record.corpus for record in catalogue.records.values()}, corpus)

    def chosen(path: str, options: files.ReadingOptions) -> bool:
        return corpus in (None, options.corpus) and (not targets or not targets.isdisjoint(scan.ancestry(path)))

    kept = {path: options for path, options in catalogue.folders.items() if not chosen(path, options)}
    change, summary = Change(folders=catalogue.stored_folders(kept)), Summary()
    change.problems = {item.path: None for path, item in catalogue.problems.items() if chosen(path, item.options)}
    for path, record in catalogue.records.items():
        if chosen(path, record.options):
            change.forget(record)
            summary.removed, summary.tokens = summary.removed + 1, summary.tokens - record.tokens
    return change, summary


def preview(database: Database, paths: list[FilePath], corpus: str | None) -> Summary:
    with database.read() as session:
        return _planned(Catalogue(database.path, session), paths, corpus)[1]


def remove(update: Update, paths: list[FilePath], corpus: str | None) -> Summary:
    # First finish a killed run, which may be this very removal.
    update.settle()
    update.publish()
    with update.read() as session:
        change, summary = _planned(Catalogue(update.database.path, session), paths, corpus)
    if change:
        update.settings.last_change = summary.figures()
        update.commit(change)
    return summary
