"""Scoring a space against word pairs and analogy questions."""

import logging
from pathlib import Path

import numpy as np

from lexspace.errors import require_choice
from lexspace.numeric import metrics
from lexspace.numeric.metrics import Metric
from lexspace.query.words import analogy
from lexspace.results import AnalogyScore, SimilarityScore
from lexspace.spaces.scorers import Scorer, VectorScorer
from lexspace.store import output
from lexspace.text.source import FilePath

log = logging.getLogger("lexspace")


def score_pairs(scorer: Scorer, pairs: list[tuple[str, str, float]], metric: Metric | None) -> SimilarityScore:
    require_choice("--metric", metric or "cosine", Metric)
    scorer.require_words()
    slots = scorer.find_all([word for pair in pairs for word in pair[:2]], any_case=True).reshape(-1, 2)
    known = (slots >= 0).all(axis=1)
    predicted = scorer.similarities(slots[known, 0], slots[known, 1], metric)
    covered = ~np.isnan(predicted)
    human = np.array([pair[2] for pair in pairs])[known][covered]
    if len(human) < 2:
        log.warning("Too few pairs are covered to correlate. The first was read as %r and %r.", *pairs[0][:2])
    return SimilarityScore(metrics.correlation(metrics.spearman, predicted[covered], human), len(human), len(pairs))


def _score(section: str, correct: int, covered: int, total: int) -> AnalogyScore:
    return AnalogyScore(section, correct, covered, total, correct / covered if covered else None, correct / total)


def score_questions(
    scorer: VectorScorer,
    sections: dict[str, list[list[str]]],
    top: int | None,
    rule: analogy.Rule,
    *,
    answer_all: bool,
) -> tuple[list[AnalogyScore], list[str | None]]:
    """Scores by section and in total, and each question's answer.

    A question is covered if its four words are among the `top`. Only `answer_all` solves those that lack the fourth.
    """
    questions = [question for section in sections.values() for question in section]
    numbers: dict[str, int] = {}
    places = np.array([[numbers.setdefault(word, len(numbers)) for word in question] for question in questions])
    candidates = scorer.ranked(top)
    slots = scorer.find_all(list(numbers), any_case=True)
    slots = np.where(np.isin(slots, candidates), slots, -1)[places]
    covered = (slots >= 0).all(axis=1)
    asked = np.flatnonzero((slots[:, :3] >= 0).all(axis=1) if answer_all else covered)
    answers: list[str | None] = [None] * len(questions)
    correct = np.zeros(len(questions), bool)
    if len(asked):
        found = analogy.solve(scorer, slots[asked, :3], candidates, rule)
        asked, found = asked[found >= 0], found[found >= 0]
        for place, word, wanted in zip(asked.tolist(), scorer.words(found), scorer.words(slots[asked, 3]), strict=True):
            answers[place], correct[place] = word, word.casefold() == wanted.casefold()
    correct &= covered
    scores, start = [], 0
    for name, section in sections.items():
        part = slice(start, start := start + len(section))
        scores.append(_score(name, int(correct[part].sum()), int(covered[part].sum()), len(section)))
    return [*scores, _score("total", int(correct.sum()), int(covered.sum()), len(questions))], answers


def write_answers(
    path: FilePath,
    sections: dict[str, list[list[str]]],
    answers: list[str | None],
    *,
    overwrite: bool,
    index: Path,
) -> None:
    """The questions in their own form, with our answer as the fourth word, or `none`."""
    found = iter(answers)
    with output.writing(path, overwrite=overwrite, index=index) as file:
        for name, questions in sections.items():
            lines = [
                f": {name}",
                *(" ".join([*question[:3], next(found) or "none"]) for question in questions),
                "",
            ]
            file.write("\n".join(lines).encode())
