"""Scores against test sets."""

from typing import Unpack

from lexspace import results
from lexspace.errors import require_range
from lexspace.methods.documents import DocumentMethods
from lexspace.numeric.metrics import Metric
from lexspace.query.options import Scope, SenseChoice, SenseOptions, Weighting
from lexspace.query.words import analogy
from lexspace.query.words.analogy import Distance, Method
from lexspace.signatures import strict
from lexspace.text.source import FilePath


class EvaluationMethods(DocumentMethods):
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
                self._view(),
                testsets.read_sense_instances(file, encoding),
                Scope(space, corpus, where, SenseChoice.of(options)),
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
