"""Questions about where and how often a pattern occurs, and in which sense."""

from collections.abc import Sequence
from typing import Unpack

from lexspace import results
from lexspace.errors import refuse_given
from lexspace.methods.base import OpenIndex, rows, rows_or_all, scope_for
from lexspace.query.evidence.citing import showing
from lexspace.query.options import Association, LineOptions, Names, NgramOrder, PatternOptions, Scope, TagOptions
from lexspace.signatures import strict
from lexspace.text.source import FilePath


class EvidenceMethods(OpenIndex):
    @strict
    def frequency(
        self,
        patterns: Sequence[str] = (),
        n: int | None = None,
        *,
        by: str | None = None,
        plot: FilePath | None = None,
        **options: Unpack[PatternOptions],
    ) -> list[results.Frequency]:
        """Count patterns, with their rates and 95% intervals; with none, list the commonest words."""
        from lexspace.query.evidence import frequency
        from lexspace.query.occurrences.groups import Groups

        view, typed = self._view(), [patterns] if isinstance(patterns, str) else list(patterns)
        scope = scope_for(options, *typed)
        groups = Groups.of(view, scope, by)
        if not typed:
            return self._plotted(frequency.of_words(view, groups, rows_or_all(20 if n is None else n)), plot, by)
        found = frequency.of_patterns(view, typed, groups, scope)
        if rows_or_all(n or 0) < len(found):
            found.notes.insert(0, f"The first {n:,} of {len(found):,} rows.")
            del found[n:]
        return self._plotted(found, plot, by)

    def ngrams(
        self,
        n: int = 20,
        *,
        size: int = 2,
        containing: str | None = None,
        min_count: int | None = None,
        sort: NgramOrder = "count",
        corpus: str | None = None,
        where: str | None = None,
    ) -> list[results.Ngram]:
        """List the commonest rows of so many words."""
        from lexspace.query.evidence.ngrams import ngrams

        scope = Scope(None, corpus, where)
        return self._plotted(ngrams(self._view(), scope, size, containing, rows_or_all(n), min_count, sort), None)

    @strict
    def collocates(
        self,
        word: str,
        n: int = 10,
        *,
        measure: Association = "logdice",
        min_count: int | None = None,
        left: int | None = None,
        right: int | None = None,
        **options: Unpack[PatternOptions],
    ) -> list[results.Collocate]:
        """Find the words that stand near a pattern more than chance would have it."""
        from lexspace.query.evidence import collocates

        view, scope = self._view(), scope_for(options, word)
        span = collocates.span_of(view, left, right)
        return collocates.collocates(view, word, rows_or_all(n), measure, min_count, span, scope)

    @strict
    def concordance(
        self,
        word: str,
        n: int | None = None,
        *,
        near: str | None = None,
        sense: int | None = None,
        width: int = 60,
        sort: Names = None,
        sample: int | None = None,
        seed: int = 0,
        offset: int = 0,
        **options: Unpack[LineOptions],
    ) -> list[results.Citation]:
        """Show a pattern, or a sense such as bank#2, in the text as its files had it."""
        from lexspace.query.evidence import collocates, concordance
        from lexspace.query.occurrences.finding import hits_of

        view, scope = self._view(), scope_for(options, word, near, None if sense is None else "#")
        hits, sides = concordance.find(view, word, sense, scope), (options.get("left"), options.get("right"))
        if near is None:
            refuse_given("is for --near", left=sides[0], right=sides[1])
        else:
            hits = concordance.near(hits, hits_of(view, near, scope), collocates.span_of(view, *sides))
        keys = tuple(name.strip() for name in (sort.split(",") if isinstance(sort, str) else sort or ()))
        page = concordance.Page(rows_or_all((0 if sample else 20) if n is None else n), offset, keys, sample, seed)
        return showing(view.state, concordance.lines(view, hits, page, width, scope), options.get("show"))

    @strict
    def senses(
        self,
        word: str,
        n: int | None = None,
        *,
        by: str | None = None,
        show: Names = None,
        plot: FilePath | None = None,
        **options: Unpack[PatternOptions],
    ) -> list[results.Sense]:
        """Sort the occurrences of a word or a pattern into senses, commonest first."""
        from lexspace.query.senses import describing

        most = None if n is None else rows(n)
        return self._plotted(describing.describe(self._view(), word, scope_for(options, "#"), most, by, show), plot, by)

    @strict
    def tag(self, word: str, text: str, **options: Unpack[PatternOptions]) -> list[results.Tag]:
        """Label each occurrence of a word in a text with its sense."""
        from lexspace.query.senses import induction

        return induction.tag(self._view(), word, text, scope_for(options, "#"))

    @strict
    def tag_file(self, word: str, file: FilePath, **options: Unpack[TagOptions]) -> list[results.Tag]:
        """Label each occurrence of a word in a file with its sense. A record counts as one line."""
        from lexspace.query.senses import induction
        from lexspace.text.reading import read_as_lines

        view, reading = self._view(), {name: value for name, value in options.items() if name != "corpus"}
        return induction.tag(view, word, read_as_lines(file, reading, view.settings.rule), scope_for(options, "#"))
