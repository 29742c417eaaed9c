"""Questions that compare groups of documents."""

from collections.abc import Sequence
from typing import Unpack

from lexspace import results
from lexspace.methods.base import OpenIndex, rows, rows_or_all, scope_for
from lexspace.query.options import PatternOptions, Scope
from lexspace.signatures import strict
from lexspace.text.source import FilePath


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
        from lexspace.query.occurrences.groups import Groups

        view, scope = self._view(), scope_for(options, word)
        named = [corpora] if isinstance(corpora, str) else corpora
        return self._plotted(compare(view, word, named, Groups.of(view, scope, by), rows(n), scope), plot, by)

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
        from lexspace.query.occurrences.groups import Groups

        view, scope = self._view(), Scope(space, corpus, where)
        sides, notes = Groups.of(view, scope, by).two(corpus_a, corpus_b)
        found = shifts(view, scope, sides, rows_or_all(n), min_count)
        found.notes += notes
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
        from lexspace.query.occurrences.groups import Groups

        sides, notes = Groups.of(self._view(), Scope(None, corpus, where), by).two(corpus_a, corpus_b)
        found = keywords(*sides, rows_or_all(n))
        found.notes += notes
        return self._plotted(found, plot, f"{corpus_a} to {corpus_b} by {by}")
