"""Questions that compare groups of documents."""

from collections.abc import Sequence
from typing import Unpack

from lexspace import results
from lexspace.methods.base import OpenIndex, rows, rows_or_all, scope_for
from lexspace.query.occurrences.groups import Groups
from lexspace.query.options import PatternOptions, Scope
from lexspace.query.view import View
from lexspace.signatures import strict
from lexspace.text.source import FilePath


def _groups(view: View, scope: Scope, by: str) -> Groups:
    view.require_text()
    return Groups.of(view, scope, by)


class GroupMethods(OpenIndex):
    @strict
    def compare(
        self,
        word: str,
        corpora: Sequence[str] = (),
        n: int = 10,
        *,
        by: str = "corpus",
        plot: FilePath | None = None,
        **options: Unpack[PatternOptions],
    ) -> list[results.Comparison]:
        """Show how a word or a pattern is used in each group; in all of them if none is named."""
        from lexspace.query.groups.compare import compare

        view, scope = self._view(), scope_for(options, word)
        named = [corpora] if isinstance(corpora, str) else corpora
        return self._plotted(compare(view, word, named, _groups(view, scope, by), rows(n), scope), plot, by)

    def shifts(
        self,
        corpus_a: str,
        corpus_b: str,
        n: int = 20,
        *,
        by: str = "corpus",
        min_count: int | None = None,
        space: str | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Contrast]:
        """Find the words whose use differs most between two groups."""
        from lexspace.query.groups.shifts import shifts

        view, scope = self._view(), Scope(space, corpus, where)
        groups = _groups(view, scope, by)
        found = shifts(view, scope, sides := groups.two(corpus_a, corpus_b), rows_or_all(n), min_count)
        found.notes += groups.notes(sides)
        return found

    def keywords(
        self,
        corpus_a: str,
        corpus_b: str,
        n: int = 20,
        *,
        by: str = "corpus",
        plot: FilePath | None = None,
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Keyword]:
        """Find the words that the first group uses most markedly more than the second."""
        from lexspace.query.groups.keywords import keywords

        groups = _groups(self._view(), Scope(None, corpus, where), by)
        found = keywords(*(sides := groups.two(corpus_a, corpus_b)), rows_or_all(n))
        found.notes += groups.notes(sides)
        return self._plotted(found, plot, f"{corpus_a} to {corpus_b} by {by}")
