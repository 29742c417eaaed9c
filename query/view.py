"""One published state of an index, as the queries see it. A query uses one view from start to end."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lexspace.errors import NotFoundError, UsageError
from lexspace.numeric.arrays import Array
from lexspace.query.options import Scope
from lexspace.spaces.registry import kind_of
from lexspace.spaces.scorers import BagScorer, Scorer, VectorScorer
from lexspace.store.prepared import Prepared
from lexspace.store.selection import Selection
from lexspace.store.spaces import DEFAULT_SPACE, Space
from lexspace.store.state import State

# A summary of a text this large outlasts changes to this share of it.
_LARGE_TOKENS, _SLIGHT_SHARE = 1_000_000, 0.005


class Moment(NamedTuple):
    """When something was worked out from a selection, and how many tokens that had."""

    stamp: int
    churn: int
    tokens: int

    @staticmethod
    def of(selection: Selection) -> Moment:
        settings = selection.state.settings
        return Moment(int(settings.stamp[-15:] or "0", 16), settings.churn, int(selection.lexicon.counts.sum()))

    def serves(self, now: Moment, space: Space) -> bool:
        """Whether too little has changed since to matter. In a space that is kept exact, anything does."""
        changed = abs(now.churn - self.churn) + abs(now.tokens - self.tokens)
        is_slight = now.tokens >= _LARGE_TOKENS and changed <= _SLIGHT_SHARE * now.tokens
        return self.stamp == now.stamp or (is_slight and kind_of(space).drifts)


class View:
    def __init__(self, state: State, prepared: Prepared) -> None:
        """`prepared` outlasts updates. What `remembered` keeps ends with this state."""
        self.state = state
        self.settings = state.settings
        self.prepared = prepared
        self.forget()

    def forget(self) -> None:
        """What is remembered refers back to the view, and would keep its state until a full garbage collection."""
        self.remembered = Prepared().remembered

    def selection(self, scope: Scope) -> Selection:
        corpus, where = scope.corpus, scope.where
        return self.remembered(
            ("selection", corpus, where), lambda: Selection(self.state, self.prepared, corpus, where)
        )

    def filled(self, scope: Scope) -> Selection:
        """The selection, unless its condition leaves nothing."""
        selection = self.selection(scope)
        if scope.where is not None and not selection.size:
            corpus = f" of the corpus {scope.corpus!r}" if scope.corpus else ""
            raise NotFoundError(f"No document{corpus} meets the condition {scope.where}.")
        return selection

    def require_text(self) -> None:
        if not self.state.outline.corpora:
            raise NotFoundError(
                "This question is about text, and the index holds none. Add some with `lexspace ingest`."
            )

    def space(self, name: str | None, purpose: str = "") -> Space:
        """The named space; or else the only one preferred for the purpose, the default one, or the only one."""
        spaces = self.state.spaces
        if name is not None:
            return self.state.space(name)
        ranks = {key: kind_of(space).preferred_for.get(purpose) for key, space in spaces.items() if purpose}
        best = min(filter(None, ranks.values()), default=0)
        names = [key for key, rank in ranks.items() if rank == best]
        names = names or ([DEFAULT_SPACE] if DEFAULT_SPACE in spaces else list(spaces))
        if len(names) > 1:
            raise UsageError(f"Choose a space with --space: {', '.join(names)}.")
        if not names:
            raise NotFoundError(
                "The index has no vectors yet. Add text with `lexspace ingest FOLDER`, or let a running one finish."
            )
        return spaces[names[0]]

    def scorer(self, scope: Scope, purpose: str = "") -> Scorer:
        space = self.space(scope.space, purpose)
        key = ("scorer", space.id, scope.corpus, scope.where)
        return self.remembered(key, lambda: kind_of(space).scorer(space, self.filled(scope)))

    def vector_scorer(self, scope: Scope, question: str, scorer: Scorer | None = None) -> VectorScorer:
        scorer = scorer or self.scorer(scope)
        if not isinstance(scorer, VectorScorer):
            raise scorer.refusal(question)
        scorer.require_words()
        return scorer

    def counted_scorer(self, scope: Scope, question: str) -> BagScorer:
        """Of a space whose vectors come from the contexts in the index's own text."""
        scorer = self.scorer(scope)
        if not isinstance(scorer, BagScorer) or not scorer.counted:
            raise scorer.refusal(question)
        scorer.require_words()
        return scorer

    def slots_of(self, scorer: Scorer, ids: Array) -> Array:
        """For ids of the index's own words, their slots in the space or -1."""
        if scorer.counted:
            return scorer.slots_of(ids)
        lexicon, key = self.state.lexicon, ("slots", scorer.space.owner, self.state.outline.edition)
        table = self.prepared.remembered(key, lambda: np.array([-1]))
        if len(table) < len(lexicon):
            new = scorer.find_all(lexicon.words(np.arange(len(table), len(lexicon))))
            table = self.prepared.keep(key, np.append(table, new))
        return np.asarray(table[ids])

    def lasting(
        self, space: Space, selection: Selection, name: object, compute: Callable[[], dict[str, Array]]
    ) -> dict[str, Array]:
        """A summary of a selection's text in a space, kept for all processes while it still serves."""
        now, key = Moment.of(selection), (name, self.state.outline.edition, selection.key)
        arrays = self.prepared.earlier(space.owner, key)
        if arrays is None or not Moment(*arrays["moment"].tolist()).serves(now, space):
            arrays = {**compute(), "moment": np.array(now)}
            self.prepared.save(space.owner, key, arrays)
        return self.prepared.keep((space.owner, key), arrays)
