"""Every question that an index answers, as one read-only object.

The command line and the HTTP service are built from these signatures and docstrings. Modules that only
some questions need are imported where they are used, so that a one-word query starts quickly.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self, Unpack

from lexspace import limits
from lexspace.errors import refuse_given, require_range
from lexspace.numeric.metrics import Metric
from lexspace.query import results
from lexspace.query.options import (
    OPERATOR_KINDS,
    Association,
    FileOptions,
    FilePath,
    Scope,
    SenseOptions,
    Weighting,
    strict,
)
from lexspace.query.view import View
from lexspace.query.words import analogy
from lexspace.query.words import neighbours as words
from lexspace.query.words.analogy import Distance, Method
from lexspace.store.database import Database
from lexspace.store.publishing import Follower

DEFAULT_INDEX = "lexspace.duckdb"


def _rows(n: int) -> int:
    require_range("-n", n, 1, limits.ROWS)
    return n


def listed(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


class Reader:
    """Holds no lock between calls, sees other processes' updates, and may be shared between threads."""

    def __init__(self, path: FilePath | None = None) -> None:
        """`path` defaults to `$LEXSPACE_INDEX`, else `./lexspace.duckdb`."""
        self.path = Path(
            os.path.realpath(os.path.expanduser(path or os.environ.get("LEXSPACE_INDEX") or DEFAULT_INDEX))
        )
        self._database = Database(self.path)
        self._follower = Follower(self._database)
        self._latest: View | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the mapped cache. The object can still be used."""
        self._latest = None
        self._follower.close()
        self._database.close()

    def _view(self) -> View:
        published, view = self._follower.current(), self._latest
        if view is None or view.published is not published:
            view = self._latest = View(self._database, published)
        return view

    def space_name(self, space: str | None = None, kinds: tuple[str, ...] = ()) -> str:
        """The space that answers when given this `space`."""
        return self._view().held(space, kinds).space.name

    def status(self) -> list[results.Status]:
        """Show what the index holds, what the last change did, and which files need a look."""
        from lexspace.query import status

        return [status.status(self._view())]

    def space_list(self) -> list[results.SpaceInfo]:
        """List the spaces."""
        from lexspace.query import status

        return status.space_list(self._view())

    def sql(
        self, query: str, *, max_rows: int = limits.SQL_ROWS, memory: str | int | None = None
    ) -> list[results.SqlRow]:
        """Run one read-only statement over the views."""
        from lexspace.query import sql

        return sql.run(self.path, query, max_rows, memory)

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
    ) -> list[results.Neighbour]:
        """Find the words closest to a word, or to a sense such as bank#2."""
        view = self._view()
        if context is not None:
            from lexspace.spaces.density import measurement as density

            refuse_given("does not go with --context", guess=guess)
            operators = view.space(space, corpus, OPERATOR_KINDS)
            return density.neighbours_in_context(operators, word, context, _rows(n), metric)
        return words.neighbours(view, view.space(space, corpus), word, _rows(n), metric, guess)

    def map(
        self, word: str, n: int = 20, *, space: str | None = None, corpus: str | None = None
    ) -> list[results.MapPoint]:
        """Place a word and its neighbours in two dimensions."""
        view = self._view()
        require_range("-n", n, 1, limits.MAP_POINTS)
        return words.neighbour_map(view, view.space(space, corpus), word, n)

    def similarity(
        self,
        a: str,
        b: str,
        *,
        metric: Metric | None = None,
        guess: bool = False,
        space: str | None = None,
        corpus: str | None = None,
    ) -> list[results.Similarity]:
        """Score how alike two words are."""
        view = self._view()
        return [words.similarity(view, view.space(space, corpus), a, b, metric, guess)]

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
    ) -> list[results.Answer]:
        """A is to B as C is to what?"""
        view, rule = self._view(), analogy.Rule.of(method, metric, normalise)
        return analogy.analogy(view, view.vector_space(space, corpus, "analogies"), (a, b, c), _rows(n), rule)

    @strict
    def project(
        self,
        files: FilePath | Sequence[FilePath],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
        **reading: Unpack[FileOptions],
    ) -> list[results.Projection]:
        """Give each document of some files a vector, without ingesting them."""
        from lexspace.query.documents import projection

        return projection.Projector(self._view(), space, corpus, weighting).files(listed(files), reading)

    def project_texts(
        self,
        texts: Sequence[str],
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
    ) -> list[results.Projection]:
        """Give each text a vector."""
        from lexspace.query.documents import projection

        return projection.Projector(self._view(), space, corpus, weighting).texts(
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
    ) -> list[results.Similarity]:
        """Score how alike two texts are."""
        from lexspace.query.documents import projection

        return [
            projection.Projector(self._view(), space, corpus, weighting).similarity(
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
        **reading: Unpack[FileOptions],
    ) -> list[results.Similarity]:
        """Score how alike two files are."""
        from lexspace.query.documents import projection

        return [projection.Projector(self._view(), space, corpus, weighting).file_similarity(a, b, reading)]

    def documents(
        self,
        text: str,
        n: int = 10,
        *,
        weighting: Weighting | None = None,
        space: str | None = None,
        corpus: str | None = None,
    ) -> list[results.DocumentMatch]:
        """Find the stored documents closest in meaning to a text."""
        from lexspace.query.documents import search as documents

        return documents.search(self._view(), text, _rows(n), space, corpus, weighting)

    @strict
    def senses(
        self,
        word: str,
        n: int | None = None,
        *,
        space: str | None = None,
        corpus: str | None = None,
        **options: Unpack[SenseOptions],
    ) -> list[results.Sense]:
        """Sort a word's occurrences into senses, commonest first."""
        from lexspace.query.senses import induction as senses

        return senses.describe(self._view(), word, space, corpus, options)[: None if n is None else _rows(n)]

    @strict
    def tag(
        self,
        word: str,
        text: str,
        *,
        space: str | None = None,
        corpus: str | None = None,
        **options: Unpack[SenseOptions],
    ) -> list[results.Tag]:
        """Label each occurrence of a word in a text with its sense."""
        from lexspace.query.senses import induction as senses

        return senses.tag(self._view(), word, text, space, corpus, options)

    def collocates(
        self,
        word: str,
        n: int = 10,
        *,
        measure: Association = "logdice",
        min_count: int | None = None,
        corpus: str | None = None,
    ) -> list[results.Collocate]:
        """Find the words that stand near a word more than chance would have it."""
        from lexspace.query.evidence import collocates

        return collocates.collocates(self._view(), word, _rows(n), measure, min_count, corpus)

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
    ) -> list[results.Citation]:
        """Show a word, or a sense such as bank#2, in the text as its files had it."""
        from lexspace.query.evidence import concordance

        return concordance.concordance(self._view(), word, _rows(n), near, sense, width, Scope(space, corpus))

    def compare(
        self, word: str, corpora: Sequence[str] = (), n: int = 10, *, space: str | None = None
    ) -> list[results.Comparison]:
        """Show how a word is used in each corpus; in all of them if none is named."""
        from lexspace.query.groups import corpora as contrasts

        return contrasts.compare(
            self._view(), word, [corpora] if isinstance(corpora, str) else corpora, _rows(n), space
        )

    def shifts(
        self,
        corpus_a: str,
        corpus_b: str,
        n: int = 20,
        *,
        min_count: int | None = None,
        space: str | None = None,
    ) -> list[results.Contrast]:
        """Find the words whose use differs most between two corpora."""
        from lexspace.query.groups import shifts

        return shifts.shifts(self._view(), corpus_a, corpus_b, _rows(n), min_count, space)

    def keywords(self, corpus_a: str, corpus_b: str, n: int = 20) -> list[results.Contrast]:
        """Find the words that the first corpus uses most markedly more than the second."""
        from lexspace.query.groups import corpora

        return corpora.keywords(self._view(), corpus_a, corpus_b, _rows(n))

    def density(
        self,
        word: str,
        n: int = 10,
        *,
        context: str | None = None,
        space: str | None = None,
        corpus: str | None = None,
    ) -> list[results.Component]:
        """Show a word's density operator: its spectrum, or in a cdt space its heaviest entries."""
        from lexspace.spaces.density import measurement as density

        return density.describe(self._view().space(space, corpus, OPERATOR_KINDS), word, _rows(n), context)

    def evaluate_similarity(
        self,
        file: FilePath,
        *,
        metric: Metric | None = None,
        encoding: str = "utf-8",
        space: str | None = None,
        corpus: str | None = None,
    ) -> list[results.SimilarityScore]:
        """Correlate the space's similarities with scores for word pairs."""
        from lexspace.query.evaluation import testsets
        from lexspace.query.evaluation import words as evaluation

        return [evaluation.score_pairs(self._view().space(space, corpus), testsets.read_pairs(file, encoding), metric)]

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
    ) -> list[results.AnalogyScore]:
        """Answer the analogy questions in a file with sections, or in a folder of files."""
        from lexspace.query.evaluation import testsets
        from lexspace.query.evaluation import words as evaluation

        require_range("--top", 1 if top is None else top, 1, 2**62)
        rule, sections = (
            analogy.Rule.of(method, metric, normalise),
            testsets.read_questions(questions, encoding),
        )
        vectors = self._view().vector_space(space, corpus, "analogies")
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
        **options: Unpack[SenseOptions],
    ) -> list[results.SenseScore]:
        """Cluster a file's labelled contexts, and compare the clusters with the labels."""
        from lexspace.query.evaluation import sense_scores, testsets

        return [
            sense_scores.evaluate(self._view(), testsets.read_sense_instances(file, encoding), space, corpus, options)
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
    ) -> list[results.DocumentScore]:
        """Correlate the similarities of texts, one a line, with a matrix of scores."""
        from lexspace.query.documents import projection

        return [projection.Projector(self._view(), space, corpus, weighting).evaluate(texts, scores, encoding)]
