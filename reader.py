"""Every question that an index answers, as one read-only object.

The command line and the HTTP service are built from these signatures and docstrings. Modules that only
some questions need are imported where they are used, so that a one-word query starts quickly.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from lexspace import limits, results
from lexspace.errors import refuse_given, require_range
from lexspace.numeric.metrics import Metric
from lexspace.query.evidence.citing import showing
from lexspace.query.options import (
    OPERATORS,
    Association,
    FileOptions,
    Names,
    Scope,
    SenseOptions,
    TagOptions,
    Weighting,
)
from lexspace.query.view import View
from lexspace.query.words import analogy
from lexspace.query.words import neighbours as words
from lexspace.query.words.analogy import Distance, Method
from lexspace.signatures import strict
from lexspace.store.database import Database
from lexspace.store.prepared import Prepared
from lexspace.store.publishing import Follower
from lexspace.text.source import FilePath

if TYPE_CHECKING:
    from lexspace.query.documents.projection import Projector

DEFAULT_INDEX = "lexspace.duckdb"


def _rows(n: int) -> int:
    require_range("-n", n, 1, limits.ROWS)
    return n


def listed(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _finish_upgrade(copy: Database) -> None:
    from lexspace.ingest.update import finish_upgrade

    finish_upgrade(copy)


class Reader:
    """Holds no lock between calls, sees other processes' updates, and may be shared between threads."""

    def __init__(self, path: FilePath | None = None) -> None:
        """`path` defaults to `$LEXSPACE_INDEX`, else `./lexspace.duckdb`."""
        self.path = Path(
            os.path.realpath(os.path.expanduser(path or os.environ.get("LEXSPACE_INDEX") or DEFAULT_INDEX))
        )
        self._database = Database(self.path, _finish_upgrade)
        self._follower = Follower(self._database)
        self._prepared = Prepared(self._database.sidecar)
        self._latest: View | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the mapped cache. The object can still be used."""
        self._latest, self._prepared = None, Prepared(self._database.sidecar)
        self._follower.close()
        self._database.close()

    def _view(self) -> View:
        published, view = self._follower.current(), self._latest
        if view is None or view.state is not published:
            if view is not None:
                view.forget()
            view = self._latest = View(published, self._prepared)
        return view

    def _projector(self, scope: Scope, weighting: Weighting | None) -> "Projector":
        from lexspace.query.documents.projection import Projector

        return Projector.of(self._view(), scope, weighting)

    def space_name(self, space: str | None = None, purpose: str = "") -> str:
        """The space that answers when given this `space`."""
        return self._view().space(space, purpose).name

    def status(self) -> list[results.Status]:
        """Show what the index holds, what the last change did, and which files need a look."""
        from lexspace.query import status

        return [status.status(self._view(), self._database)]

    def space_list(self) -> list[results.SpaceInfo]:
        """List the spaces."""
        from lexspace.query import status

        return status.space_list(self._view())

    def sql(
        self, query: str, *, max_rows: int = limits.SQL_ROWS, memory: str | int | None = None
    ) -> list[results.SqlRow]:
        """Run one read-only statement over the views."""
        from lexspace.query import sql

        return sql.run(self._database, query, max_rows, memory)

    def neighbours(
        self,
        word: str,
        n: int = 10,
        *,
        metric: Metric | None = None,
        guess: bool = False,
        context: str | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Neighbour]:
        """Find the words closest to a word, or to a sense such as bank#2."""
        view, scope = self._view(), Scope(space, corpus, where)
        if context is None:
            return words.neighbours(view, scope, word, _rows(n), metric, guess)
        refuse_given("does not go with --context", guess=guess)
        return view.scorer(scope, OPERATORS).in_context(word, context, _rows(n), metric)

    def map(
        self, word: str, n: int = 20, *, space: str | None = None, corpus: str | None = None, where: str | None = None
    ) -> list[results.MapPoint]:
        """Place a word and its neighbours in two dimensions."""
        view = self._view()
        require_range("-n", n, 1, limits.MAP_POINTS)
        return words.neighbour_map(view, Scope(space, corpus, where), word, n)

    def similarity(
        self,
        a: str,
        b: str,
        *,
        metric: Metric | None = None,
        guess: bool = False,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Similarity]:
        """Score how alike two words are."""
        view = self._view()
        return [words.similarity(view, Scope(space, corpus, where), a, b, metric, guess)]

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        n: int = 10,
        *,
        method: Method | None = None,
        metric: Distance | None = None,
        normalise: bool = True,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Answer]:
        """A is to B as C is to what?"""
        view, rule = self._view(), analogy.Rule.of(method, metric, normalise)
        return analogy.analogy(view, Scope(space, corpus, where), (a, b, c), _rows(n), rule)

    @strict
    def project(
        self,
        files: FilePath | Sequence[FilePath],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **reading: Unpack[FileOptions],
    ) -> list[results.Projection]:
        """Give each document of some files a vector, without ingesting them."""
        return self._projector(Scope(space, corpus, where), weighting).files(listed(files), reading)

    def project_texts(
        self,
        texts: Sequence[str],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Projection]:
        """Give each text a vector."""
        return self._projector(Scope(space, corpus, where), weighting).texts(
            [texts] if isinstance(texts, str) else texts
        )

    def text_similarity(
        self,
        a: str,
        b: str,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Similarity]:
        """Score how alike two texts are."""
        return [
            self._projector(Scope(space, corpus, where), weighting).similarity(
                {"the first text": a, "the second text": b}
            )
        ]

    @strict
    def file_similarity(
        self,
        a: FilePath,
        b: FilePath,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **reading: Unpack[FileOptions],
    ) -> list[results.Similarity]:
        """Score how alike two files are."""
        return [self._projector(Scope(space, corpus, where), weighting).file_similarity(a, b, reading)]

    def documents(
        self,
        text: str,
        n: int = 10,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        show: Names = None,
    ) -> list[results.DocumentMatch]:
        """Find the stored documents closest in meaning to a text."""
        from lexspace.query.documents import search

        view = self._view()
        return showing(view.state, search.search(view, text, _rows(n), Scope(space, corpus, where), weighting), show)

    def document(
        self, id: str, *, corpus: str | None = None, where: str | None = None, show: Names = None
    ) -> list[results.Document]:
        """Show the whole of a stored document."""
        from lexspace.query.documents import lookup

        view = self._view()
        return showing(view.state, lookup.document(view, str(id), Scope(None, corpus, where)), show)

    @strict
    def senses(
        self,
        word: str,
        n: int | None = None,
        *,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        show: Names = None,
        **options: Unpack[SenseOptions],
    ) -> list[results.Sense]:
        """Sort a word's occurrences into senses, commonest first."""
        from lexspace.query.senses import induction

        return induction.describe(self._view(), word, Scope(space, corpus, where), options, show)[
            : None if n is None else _rows(n)
        ]

    @strict
    def tag(
        self,
        word: str,
        text: str,
        *,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **options: Unpack[SenseOptions],
    ) -> list[results.Tag]:
        """Label each occurrence of a word in a text with its sense."""
        from lexspace.query.senses import induction

        return induction.tag(self._view(), word, text, Scope(space, corpus, where), options)

    @strict
    def tag_file(
        self,
        word: str,
        file: FilePath,
        *,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **options: Unpack[TagOptions],
    ) -> list[results.Tag]:
        """Label each occurrence of a word in a file with its sense. A record counts as one line."""
        from lexspace.query.senses import induction
        from lexspace.text.reading import read_as_lines

        view, shaping = self._view(), {name: options.get(name) for name in SenseOptions.__annotations__}
        return induction.tag(
            view, word, read_as_lines(file, options, view.settings.rule), Scope(space, corpus, where), shaping
        )

    def collocates(
        self,
        word: str,
        n: int = 10,
        *,
        measure: Association = "logdice",
        min_count: int | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Collocate]:
        """Find the words that stand near a word more than chance would have it."""
        from lexspace.query.evidence import collocates

        return collocates.collocates(self._view(), word, _rows(n), measure, min_count, Scope(None, corpus, where))

    def concordance(
        self,
        word: str,
        n: int = 20,
        *,
        near: str | None = None,
        sense: int | None = None,
        width: int = 60,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        show: Names = None,
    ) -> list[results.Citation]:
        """Show a word, or a sense such as bank#2, in the text as its files had it."""
        from lexspace.query.evidence import concordance

        view = self._view()
        lines = concordance.concordance(view, word, _rows(n), near, sense, width, Scope(space, corpus, where))
        return showing(view.state, lines, show)

    def compare(
        self, word: str, corpora: Sequence[str] = (), n: int = 10, *, space: str | None = None, where: str | None = None
    ) -> list[results.Comparison]:
        """Show how a word is used in each corpus; in all of them if none is named."""
        from lexspace.query.groups import corpora as contrasts

        return contrasts.compare(
            self._view(), word, [corpora] if isinstance(corpora, str) else corpora, _rows(n), Scope(space, None, where)
        )

    def shifts(
        self,
        corpus_a: str,
        corpus_b: str,
        n: int = 20,
        *,
        min_count: int | None = None,
        space: str | None = None,
        where: str | None = None,
    ) -> list[results.Contrast]:
        """Find the words whose use differs most between two corpora."""
        from lexspace.query.groups import shifts

        return shifts.shifts(
            self._view(), Scope(space, corpus_a, where), Scope(space, corpus_b, where), _rows(n), min_count
        )

    def keywords(
        self, corpus_a: str, corpus_b: str, n: int = 20, *, where: str | None = None
    ) -> list[results.Contrast]:
        """Find the words that the first corpus uses most markedly more than the second."""
        from lexspace.query.groups import corpora

        return corpora.keywords(self._view(), Scope(None, corpus_a, where), Scope(None, corpus_b, where), _rows(n))

    def density(
        self,
        word: str,
        n: int = 10,
        *,
        context: str | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Component]:
        """Show a word's density operator: its spectrum, or in a cdt space its heaviest entries."""
        return self._view().scorer(Scope(space, corpus, where), OPERATORS).describe(word, _rows(n), context)

    def evaluate_similarity(
        self,
        file: FilePath,
        *,
        metric: Metric | None = None,
        encoding: str = "utf-8",
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.SimilarityScore]:
        """Correlate the space's similarities with scores for word pairs."""
        from lexspace.query.evaluation import testsets
        from lexspace.query.evaluation import words as evaluation

        return [
            evaluation.score_pairs(
                self._view().scorer(Scope(space, corpus, where)), testsets.read_pairs(file, encoding), metric
            )
        ]

    def evaluate_analogy(
        self,
        questions: FilePath,
        *,
        top: int | None = None,
        method: Method | None = None,
        metric: Distance | None = None,
        normalise: bool = True,
        answers: FilePath | None = None,
        overwrite: bool = False,
        encoding: str = "utf-8",
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.AnalogyScore]:
        """Answer the analogy questions in a file with sections, or in a folder of files."""
        from lexspace.query.evaluation import testsets
        from lexspace.query.evaluation import words as evaluation

        require_range("--top", 1 if top is None else top, 1, 2**62)
        rule, sections = (
            analogy.Rule.of(method, metric, normalise),
            testsets.read_questions(questions, encoding),
        )
        vectors = self._view().vector_scorer(Scope(space, corpus, where), "analogies")
        scores, found = evaluation.score_questions(vectors, sections, top, rule, answer_all=answers is not None)
        if answers is not None:
            evaluation.write_answers(answers, sections, found, overwrite=overwrite, index=self.path)
        return scores

    @strict
    def evaluate_senses(
        self,
        file: FilePath,
        *,
        encoding: str = "utf-8",
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
        **options: Unpack[SenseOptions],
    ) -> list[results.SenseScore]:
        """Cluster a file's labelled contexts, and compare the clusters with the labels."""
        from lexspace.query.evaluation import sense_scores, testsets

        return [
            sense_scores.evaluate(
                self._view(), testsets.read_sense_instances(file, encoding), Scope(space, corpus, where), options
            )
        ]

    def evaluate_documents(
        self,
        texts: FilePath,
        scores: FilePath,
        *,
        weighting: Weighting | None = None,
        encoding: str = "utf-8",
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.DocumentScore]:
        """Correlate the similarities of texts, one a line, with a matrix of scores."""
        return [self._projector(Scope(space, corpus, where), weighting).evaluate(texts, scores, encoding)]
