"""Questions about the vectors of words, patterns and senses."""

from typing import Unpack

from lexspace import limits, results
from lexspace.errors import refuse_given, require_range
from lexspace.methods.base import OpenIndex, rows, scope_for
from lexspace.numeric.metrics import Metric
from lexspace.query.options import PatternOptions, Scope, SenseChoice, SenseMethod
from lexspace.query.words import analogy
from lexspace.query.words import neighbours as words
from lexspace.query.words.analogy import Distance, Method
from lexspace.signatures import strict
from lexspace.text.source import FilePath


class WordMethods(OpenIndex):
    @strict
    def neighbours(
        self,
        word: str,
        n: int = 10,
        *,
        metric: Metric | None = None,
        guess: bool = False,
        context: str | None = None,
        **options: Unpack[PatternOptions],
    ) -> list[results.Neighbour]:
        """Find the words closest to a word, a phrase or other pattern, or a sense such as bank#2."""
        view, scope = self._view(), scope_for(options, word)
        if context is None:
            return words.neighbours(view, scope, word, rows(n), metric, guess)
        refuse_given("does not go with --context", guess=guess)
        return words.operators(view, scope, word).in_context(word, context, rows(n), metric)

    @strict
    def map(
        self, word: str, n: int = 20, *, plot: FilePath | None = None, **options: Unpack[PatternOptions]
    ) -> list[results.MapPoint]:
        """Place a word and its neighbours in two dimensions."""
        view = self._view()
        require_range("-n", n, 1, limits.MAP_POINTS)
        return self._plotted(words.neighbour_map(view, scope_for(options, word), word, n), plot)

    @strict
    def similarity(
        self, a: str, b: str, *, metric: Metric | None = None, guess: bool = False, **options: Unpack[PatternOptions]
    ) -> list[results.Similarity]:
        """Score how alike two words, patterns or senses are."""
        return [words.similarity(self._view(), scope_for(options, a, b), a, b, metric, guess)]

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
        k: int | None = None,
        sense_method: SenseMethod | None = None,
        max_contexts: int | None = None,
    ) -> list[results.Answer]:
        """A is to B as C is to what?"""
        view, rule = self._view(), analogy.Rule.of(method, metric, normalise)
        senses = scope_for(SenseChoice(k, sense_method, max_contexts)._asdict(), a, b, c).senses
        return analogy.analogy(view, Scope(space, corpus, where, senses), (a, b, c), rows(n), rule)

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
        return words.operators(self._view(), Scope(space, corpus, where), word).describe(word, rows(n), context)
