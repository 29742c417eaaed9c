"""`Index`: the reader, plus a thin method for each command that writes."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from lexspace.errors import require_choice
from lexspace.exchange.formats import ExportFormat, VectorFormat
from lexspace.query import results
from lexspace.query.options import FileOptions, FilePath, SenseOptions, strict
from lexspace.reader import Reader, listed
from lexspace.store.database import Database
from lexspace.store.settings import Settings, TokenRule

if TYPE_CHECKING:
    from lexspace.ingest.checking import Finding
    from lexspace.ingest.folders.sync import Summary
    from lexspace.ingest.update import Update
    from lexspace.numeric.workers import Workers


class Resources(TypedDict, total=False):
    threads: int | None
    memory: str | int | None


class IngestOptions(FileOptions, Resources, total=False):
    corpus: str | None
    corpus_per_folder: bool
    prune: bool
    window: int | None
    tokens: TokenRule | None
    scheduler: str | None


class SpaceOptions(Resources, total=False):
    dimensions: int | None
    min_count: int | None
    include_words: FilePath | None
    exclude_words: FilePath | None
    seed: int | None
    spelling: float | None
    window: int | None
    nonzeros: int | None
    variance: int | None
    order: Literal["none", "direction", "position"] | None
    index_vectors: FilePath | None
    source: str | None
    rank: int | None
    space_file: FilePath | None
    labels: Literal["auto", "stanford", "spacy", "ud"] | None
    stoplist: FilePath | None
    delta: float | None
    entries: int | None


class ExportOptions(SenseOptions, Resources, total=False):
    top: int | None
    min_count: int | None
    words: FilePath | None


class Index(Reader):
    """A word-space index in one DuckDB file. Writers in any number of processes take turns."""

    def __init__(
        self, path: FilePath | None = None, *, progress: Callable[[str, int, int], None] | None = None
    ) -> None:
        """`progress` is called with a stage's name, the work done and the work in all."""
        super().__init__(path)
        self._progress = progress

    @contextmanager
    def _working(self, options: Resources, scheduler: str | None = None) -> Iterator[tuple[Database, "Workers"]]:
        from lexspace.numeric.workers import Workers

        threads, memory = options.get("threads"), options.get("memory")
        with Workers(threads, memory, scheduler, folder=self._database.sidecar, progress=self._progress) as workers:
            yield Database(self.path, memory=workers.database_memory, threads=workers.threads), workers

    @contextmanager
    def _updating(self, options: Resources, *, create: bool = False) -> Iterator["Update"]:
        from lexspace.ingest.update import updating

        with self._working(options) as working, updating(*working, Settings() if create else None) as update:
            yield update

    def _space_info(self, name: str) -> list[results.SpaceInfo]:
        return [row for row in self.space_list() if row.name == name]

    @strict
    def ingest(
        self, paths: FilePath | Sequence[FilePath], *, dry_run: bool = False, **options: Unpack[IngestOptions]
    ) -> "Summary":
        """Add files and folders: new files go in, changed ones are replaced and moved ones recognised.

        Vectors are current when it returns. A file that cannot be read adds nothing, and is counted as failed.
        """
        from lexspace.ingest.folders import sync
        from lexspace.ingest.folders.request import request_for, require_readable

        require_readable(listed(paths), options)
        request = request_for(listed(paths), options)
        if dry_run:
            return sync.preview(self._database, request)
        with self._working(options, options.get("scheduler")) as working:
            return sync.ingest(*working, request)

    @strict
    def watch(
        self,
        folder: FilePath,
        *,
        poll: bool = False,
        stop: threading.Event | None = None,
        on_change: "Callable[[Summary], None] | None" = None,
        **options: Unpack[IngestOptions],
    ) -> None:
        """Ingest a folder, and go on ingesting whatever changes in it until stopped."""
        from lexspace.ingest.folders import watcher
        from lexspace.ingest.folders.request import request_for

        with self._working(options, options.get("scheduler")) as working:
            watcher.Watcher(*working, request_for([folder], options), poll=poll).run(
                stop or threading.Event(), on_change
            )

    @strict
    def remove(
        self,
        paths: FilePath | Sequence[FilePath] = (),
        *,
        corpus: str | None = None,
        dry_run: bool = False,
        **resources: Unpack[Resources],
    ) -> "Summary":
        """Take files, folders or a corpus out of the index, whether or not the files still exist."""
        from lexspace.ingest.folders import removal

        if dry_run:
            return removal.preview(self._database, listed(paths), corpus)
        with self._updating(resources) as update:
            return removal.remove(update, listed(paths), corpus)

    @strict
    def space_add(
        self,
        name: str,
        kind: Literal["semantic", "random", "density", "cdt"] = "semantic",
        **options: Unpack[SpaceOptions],
    ) -> list[results.SpaceInfo]:
        """Build another space from the stored text. It then follows every ingest and remove."""
        from lexspace.ingest import management

        with self._updating(options) as update:
            management.add(
                update,
                name,
                kind,
                {key: value for key, value in options.items() if key not in Resources.__annotations__},
            )
        return self._space_info(name)

    @strict
    def space_refit(self, name: str, *, fresh: bool = False, **resources: Unpack[Resources]) -> list[results.SpaceInfo]:
        """Build a space again from its seed, and any that rests on it. Its axes stay where they were."""
        from lexspace.ingest import management

        with self._updating(resources) as update:
            management.refit(update, name, fresh=fresh)
        return self._space_info(name)

    def space_drop(self, name: str) -> list[results.SpaceInfo]:
        """Delete a space, and list those that are left. The text and its counts stay."""
        from lexspace.ingest import management

        with self._updating({}) as update:
            management.drop(update, name)
        return self.space_list()

    @strict
    def import_vectors(
        self,
        file: FilePath,
        space: str,
        *,
        as_: VectorFormat | None = None,
        encoding: str = "utf-8",
        **resources: Unpack[Resources],
    ) -> list[results.SpaceInfo]:
        """Read a word2vec, GloVe or S-Space file into a new space: all of it, or nothing."""
        from lexspace.ingest import management

        opened = management.open_vectors(file, space, as_, encoding)
        with self._updating(resources, create=True) as update:
            management.import_vectors(update, file, opened, space)
        return self._space_info(space)

    @strict
    def export(
        self,
        file: FilePath,
        as_: ExportFormat = "word2vec",
        *,
        senses: bool = False,
        overwrite: bool = False,
        space: str | None = None,
        corpus: str | None = None,
        **options: Unpack[ExportOptions],
    ) -> list[results.Written]:
        """Write a space's vectors, commonest word first; compressed if the file's name says so."""
        from lexspace.exchange import export
        from lexspace.query.options import Scope
        from lexspace.store import output

        require_choice("--as", as_, ExportFormat)
        view = self._view()
        with (
            self._working(options) as (_, workers),
            output.writing(file, overwrite=overwrite, index=self.path) as out,
        ):
            written, wanted = export.write(out, as_, view, Scope(space, corpus), senses, options, workers)
        return [results.Written(os.fspath(file), os.path.getsize(file), written, wanted - written)]

    @strict
    def snapshot(
        self, file: FilePath, *, overwrite: bool = False, **resources: Unpack[Resources]
    ) -> list[results.Written]:
        """Write a consistent, compact copy of the index, for a backup or a long sitting with a DuckDB client."""
        from lexspace.exchange import export

        with self._working(resources) as (database, _):
            return [export.write_snapshot(database, file, overwrite=overwrite)]

    @strict
    def compact(self, **resources: Unpack[Resources]) -> list[results.Written]:
        """Rewrite the index so that nothing that was removed is left on disk."""
        with self._updating(resources) as update:
            update.settle()
            update.publish()
            update.compact()
        return [results.Written(str(self.path), self.path.stat().st_size)]

    @strict
    def check(self, **resources: Unpack[Resources]) -> "list[Finding]":
        """Verify the counts and the vectors against the stored text."""
        from lexspace.ingest import checking
        from lexspace.ingest.update import updating

        with self._working(resources) as working, updating(*working, finish=False) as update:
            return checking.check(update)
