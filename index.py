"""`Index`: the reader, plus a thin method for each command that writes."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, Unpack

from lexspace import results
from lexspace.errors import UsageError, refuse_given, require_choice
from lexspace.exchange.formats import ExportFormat, VectorFormat
from lexspace.methods.base import listed
from lexspace.query.options import FileOptions, RecordOptions, Scope, SenseChoice, SenseOptions
from lexspace.query.words.phrases import with_phrases
from lexspace.reader import Reader
from lexspace.results import Finding, Summary
from lexspace.signatures import strict
from lexspace.spaces import registry
from lexspace.text import source
from lexspace.text.documents import ReadingOptions
from lexspace.text.omissions import Omissions
from lexspace.text.source import FilePath
from lexspace.text.words.rule import TokenRule, Tokens

if TYPE_CHECKING:
    from lexspace.ingest.update import Update
    from lexspace.numeric.workers import Workers

    KindName = str
else:
    KindName = Literal[registry.BUILT_KINDS]


class Resources(TypedDict, total=False):
    threads: int | None
    memory: str | int | None


class TextOptions(Resources, total=False):
    corpus: str | None
    window: int | None
    tokens: Tokens | None
    language: str | None


class AddOptions(RecordOptions, TextOptions, total=False):
    pass


class AddFileOptions(FileOptions, TextOptions, total=False):
    pass


class IngestOptions(AddFileOptions, total=False):
    metadata: FilePath | None
    name_fields: str | None
    corpus_per_folder: bool
    prune: bool
    scheduler: str | None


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
    def _working(self, options: Mapping[str, Any]) -> Iterator["Workers"]:
        from lexspace.numeric.workers import Workers

        resources = (options.get(name) for name in ("threads", "memory", "scheduler"))
        with Workers(*resources, folder=self._database.sidecar, progress=self._progress) as workers:
            self._database.limit(workers.database_memory, workers.threads)
            yield workers

    @contextmanager
    def _updating(self, options: Mapping[str, Any], *, create: bool = False) -> Iterator["Update"]:
        from lexspace.ingest.folders.request import chosen_settings
        from lexspace.ingest.update import updating

        chosen = chosen_settings(options) if create else None
        with self._working(options) as workers, updating(self._database, workers, self._prepared, chosen) as update:
            yield update

    def _space_info(self, name: str) -> list[results.SpaceInfo]:
        return [row for row in self.space_list() if row.name == name]

    @strict
    def ingest(
        self, paths: FilePath | Sequence[FilePath] = (), *, dry_run: bool = False, **options: Unpack[IngestOptions]
    ) -> Summary:
        """Add files and folders: new files go in, changed ones are replaced and moved ones recognised.

        Vectors are current when it returns. A file that cannot be read adds nothing, and is counted as failed.
        """
        from lexspace.ingest.folders import sync
        from lexspace.ingest.folders.request import request_for, require_readable

        if paths == () and options.get("language") is None:
            raise UsageError("Name the files or folders to ingest.")
        require_readable(listed(paths), options)
        request = request_for(listed(paths), options)
        if dry_run:
            return sync.preview(self._database, request)
        with self._working(options) as workers:
            return sync.ingest(self._database, workers, self._prepared, request)

    @strict
    def add(self, records: Iterable[Any], **options: Unpack[AddOptions]) -> Summary:
        """Add documents that belong to no file: dictionaries or strings, or a pandas, Polars or Arrow table.

        The same id in the same corpus replaces. Each batch goes in whole or not at all.
        """
        from lexspace.ingest import adding
        from lexspace.text import given, reading

        named, omitted = ReadingOptions(**reading.checked_options(options)), Omissions()
        documents = given.of_records(records, named, omitted)
        return adding.add(partial(self._updating, options, create=True), documents, named.corpus, omitted)

    @strict
    def add_file(self, file: FilePath, **options: Unpack[AddFileOptions]) -> Summary:
        """Add the documents in a file or in standard input, and forget where they came from.

        The same id in the same corpus replaces. Each batch goes in whole or not at all.
        """
        from lexspace.ingest import adding
        from lexspace.ingest.folders.request import chosen_settings
        from lexspace.text import given, reading

        checked = reading.checked_options(options)
        rule = self._view().settings.rule if self._database.exists() else TokenRule()
        rule = rule._replace(**{name: value for name, value in chosen_settings(options).items() if name != "window"})
        omitted, corpus = Omissions(), ReadingOptions(**checked).corpus
        with closing(given.of_file(os.fspath(file), checked, rule, omitted)) as documents:
            return adding.add(partial(self._updating, options, create=True), documents, corpus, omitted)

    @strict
    def watch(
        self,
        folder: FilePath,
        *,
        poll: bool = False,
        stop: threading.Event | None = None,
        on_change: Callable[[Summary], None] | None = None,
        **options: Unpack[IngestOptions],
    ) -> None:
        """Ingest a folder, and go on ingesting whatever changes in it until stopped."""
        from lexspace.ingest.folders import watcher
        from lexspace.ingest.folders.request import request_for

        with self._working(options) as workers:
            # Its own, as it tells the database when to stop waiting.
            database = self._database.another(memory=workers.database_memory, threads=workers.threads)
            watcher.Watcher(database, workers, request_for([folder], options), poll=poll).run(
                stop or threading.Event(), on_change
            )

    @strict
    def remove(
        self,
        paths: FilePath | Sequence[FilePath] = (),
        *,
        ids: Sequence[str] | None = None,
        corpus: str | None = None,
        dry_run: bool = False,
        **resources: Unpack[Resources],
    ) -> Summary:
        """Take files, folders, added documents or a corpus out of the index, whether or not the files still exist."""
        from lexspace.ingest import adding
        from lexspace.ingest.folders import removal

        if ids is not None and listed(paths):
            raise UsageError("Give paths or --id, not both.")
        names = None if ids is None else [str(ids)] if isinstance(ids, str | int) else list(map(str, ids))
        if dry_run:
            state = self._view().state
            if names is None:
                return removal.preview(state, self._database, listed(paths), corpus)
            return adding.summary_of_removal(state, adding.rows_to_remove(state, names, corpus))
        with self._updating(resources) as update:
            summary = (
                removal.remove(update, listed(paths), corpus) if names is None else adding.remove(update, names, corpus)
            )
        summary.refitted = len(update.spaces.refitted)
        return summary

    @strict
    def space_add(
        self,
        name: str,
        kind: KindName = registry.DEFAULT_KIND,
        *,
        min_count: int | None = None,
        include_words: FilePath | None = None,
        exclude_words: FilePath | None = None,
        threads: int | None = None,
        memory: str | int | None = None,
        **options: Annotated[Any, registry.option_parameters],
    ) -> list[results.SpaceInfo]:
        """Build another space from the stored text. It then follows every ingest and remove."""
        from lexspace.ingest import management

        options = {name: value for name, value in options.items() if value is not False}
        options |= {"min_count": min_count, "include_words": include_words, "exclude_words": exclude_words}
        with self._updating({"threads": threads, "memory": memory}) as update:
            management.add(update, name, kind, options)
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
        from lexspace.exchange.reading import VectorFile
        from lexspace.ingest import management

        management.require_name(space)
        if as_ is not None:
            require_choice("--as", as_, VectorFormat)
        with source.naming(file):
            opened = VectorFile(file, as_, encoding)
            with self._updating(resources, create=True) as update:
                described = {"dimensions": opened.dimensions, "format": opened.format}
                management.import_vectors(update, space, described, opened.entries(update.workers.map))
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
        where: str | None = None,
        **options: Unpack[ExportOptions],
    ) -> list[results.Written]:
        """Write a space's vectors, commonest word first; compressed if the file's name says so."""
        from lexspace.exchange import export
        from lexspace.store import output

        require_choice("--as", as_, ExportFormat)
        if not senses:
            refuse_given("is for --senses", **{key: options.get(key) for key in SenseOptions.__annotations__})
        view, scope = self._view(), Scope(space, corpus, where, SenseChoice.of(options))
        with self._working(options) as workers, output.writing(file, overwrite=overwrite, index=self.path) as out:
            if as_ == "index-vectors":
                choosing = {key: options.get(key) for key in ("top", "min_count", "words")}
                refuse_given(
                    "does not apply to --as index-vectors", senses=senses, corpus=corpus, where=where, **choosing
                )
                written = wanted = export.write_mapping(out, self._database, view.scorer(scope, "index vectors"))
            else:
                scorer = view.vector_scorer(scope, "`export`", None if senses else with_phrases(view, scope))
                slots = export.chosen_slots(scorer, options)
                if senses:
                    from lexspace.query.senses.sense_vectors import sense_space

                    names, found = sense_space(view, scope, slots, workers)
                    written = export.write_vectors(out, as_, names, found.__getitem__, found.shape[1], workers)
                else:
                    written = export.write_space(out, as_, scorer, slots, workers)
                wanted = len(names if senses else slots)
        return [results.Written(os.fspath(file), os.path.getsize(file), written, wanted - written)]

    @strict
    def snapshot(
        self, file: FilePath, *, overwrite: bool = False, **resources: Unpack[Resources]
    ) -> list[results.Written]:
        """Write a consistent, compact copy of the index, for a backup or a long sitting with a DuckDB client."""
        from lexspace.exchange import export

        with self._working(resources):
            return [export.write_snapshot(self._database, file, overwrite=overwrite)]

    @strict
    def compact(self, **resources: Unpack[Resources]) -> list[results.Written]:
        """Rewrite the index so that nothing that was removed is left on disk."""
        with self._updating(resources) as update:
            update.wants_compacting = True
        return [results.Written(str(self.path), self.path.stat().st_size)]

    @strict
    def check(self, **resources: Unpack[Resources]) -> list[Finding]:
        """Verify the counts and the vectors against the stored text."""
        from lexspace.ingest import checking
        from lexspace.ingest.update import updating

        with (
            self._working(resources) as workers,
            updating(self._database, workers, self._prepared, only_to_check=True) as update,
        ):
            return checking.check(update)
