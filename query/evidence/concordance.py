"""A pattern in its text."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from lexspace import limits
from lexspace.errors import UsageError, require_range
from lexspace.numeric.arrays import Array
from lexspace.query.evidence import citing
from lexspace.query.occurrences.finding import hits_of, split_sense
from lexspace.query.occurrences.groups import Groups
from lexspace.query.occurrences.hits import Hits
from lexspace.query.options import Scope
from lexspace.query.view import View
from lexspace.results import Citation, Table

_POSITION = re.compile(r"([LR])([0-9]+)", re.IGNORECASE)
_THE_HIT = ("word", "node", "c", "0")


class Page(NamedTuple):
    """Which of the hits to show, and in what order."""

    n: int
    offset: int = 0
    sort: tuple[str, ...] = ()
    sample: int | None = None
    seed: int = 0


def near(hits: Hits, others: Hits, span: tuple[int, int]) -> Hits:
    """Those that have one of the others wholly within their span."""
    starts = hits.state.documents.starts
    opening = np.maximum(hits.firsts - span[0], starts[hits.rows])
    closing = np.minimum(hits.lasts + span[1], starts[hits.rows + 1] - 1)
    # Of the others that start at or after a place, where the first to end does so.
    ends = np.append(np.minimum.accumulate(others.lasts[::-1])[::-1], starts[-1])
    is_before = ends[others.firsts.searchsorted(opening)] < hits.firsts
    return hits.take(is_before | (ends[others.firsts.searchsorted(hits.lasts, "right")] <= closing))


def _alphabetical(view: View, ids: Array) -> Array:
    """Ranks in which an accent decides only between words that are otherwise the same. No word goes first."""
    distinct, places = np.unique(ids, return_inverse=True)
    words = view.state.lexicon.words(distinct)

    def key(word: str) -> tuple[str, str]:
        bare = word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
        return bare.lower(), word

    return np.asarray(np.argsort(sorted(range(len(words)), key=lambda place: key(words[place])))[places])


def _sort_keys(view: View, hits: Hits, name: str, scope: Scope) -> list[Array]:
    tokens, starts = view.state.documents.tokens, view.state.documents.starts
    if position := _POSITION.fullmatch(name):
        require_range("A position in --sort", distance := int(position[2]), 1, limits.WINDOW)
        places = hits.firsts - distance if position[1] in "Ll" else hits.lasts + distance
        is_inside = (places >= starts[hits.rows]) & (places < starts[hits.rows + 1])
        return [_alphabetical(view, tokens.take(places, mode="clip") * is_inside)]
    if name.lower() in _THE_HIT:
        steps = (hits.firsts + step for step in range(int((hits.lasts - hits.firsts).max()) + 1))
        return [_alphabetical(view, tokens.take(places, mode="clip") * (places <= hits.lasts)) for places in steps]
    groups = Groups.of(view, scope, name)
    ranks = np.full(len(hits), len(groups))
    np.minimum.at(ranks, *groups.spread(hits.rows))
    return [ranks]


def _arranged(view: View, hits: Hits, page: Page, scope: Scope) -> Hits:
    hits = hits.in_order(None if page.sort or page.sample else page.offset + page.n)
    if page.sample and page.sample < len(hits):
        hits = hits.take(np.sort(np.random.default_rng(page.seed).choice(len(hits), page.sample, replace=False)))
    if page.sort and len(hits):
        hits = hits.take(np.lexsort([key for name in page.sort for key in _sort_keys(view, hits, name, scope)][::-1]))
    return hits.take(slice(page.offset, page.offset + page.n))


def find(view: View, word: str, sense: int | None, scope: Scope) -> Hits:
    if scope.space is not None:
        view.space(scope.space)
    plain, named = split_sense(view, word)
    if None not in (named, sense) and named != sense:
        raise UsageError(f"{word} and --sense {sense} name different senses.")
    return hits_of(view, word if sense is None else f"{plain}#{max(sense, 0)}", scope)


def lines(view: View, hits: Hits, page: Page, width: int, scope: Scope) -> Table[Citation]:
    require_range("--width", width, 1, limits.CITED_CHARACTERS)
    for name, value, least in (("--offset", page.offset, 0), ("--sample", page.sample, 1), ("--seed", page.seed, 0)):
        require_range(name, least if value is None else value, least, 2**62)
    shown, total = _arranged(view, hits, page, scope), len(hits)
    if len(shown) > limits.ROWS:
        raise UsageError(f"There are {total:,} lines, and the limit is {limits.ROWS:,}. Give -n, with --offset.")
    spans = zip(shown.firsts.tolist(), shown.lasts.tolist(), strict=True)
    drawn = f" a random sample of {page.sample:,} out of" if page.sample and page.sample < total else ""
    which = f"Lines {page.offset + 1:,} to {page.offset + len(shown):,}" if len(shown) else "No lines"
    return Table([citing.cite(view.state, *span, width, total) for span in spans], [f"{which} of{drawn} {total:,}."])
