"""A document's text as passages of bounded size."""

from collections.abc import Iterable, Iterator

from lexspace import limits
from lexspace.text.omissions import Omissions
from lexspace.text.words import tokeniser
from lexspace.text.words.rule import TokenRule

PASSAGE_CHARACTERS = 4_000
_UNDECIDED = 8
# A cut is chosen only with this much text in view, so it does not depend on how the file was read.
_LOOKAHEAD = PASSAGE_CHARACTERS + limits.TOKEN_CHARACTERS + _UNDECIDED
_UNSPACED_STOPS = "。、，"


def _after_gap(text: str, start: int, stop: int, rule: TokenRule) -> int:
    """The last place before `stop` that follows white space and is inside no word, or 0."""
    while (gap := max(text.rfind(" ", start, stop), text.rfind("\n", start, stop))) >= 0:
        before = text[start:gap].rstrip()
        if not rule.folds or not before.endswith(tuple(tokeniser.HYPHENS)):
            return gap + 1
        stop = start + len(before)
    return max(text.rfind(mark, start, stop) for mark in _UNSPACED_STOPS) + 1 if rule.folds else 0


def _next_cut(text: str, start: int, rule: TokenRule) -> tuple[int, bool]:
    """Where the passage from `start` ends: after white space if possible, and never inside a token.

    Also whether a token that is too long begins there.
    """
    if gap := _after_gap(text, start, start + PASSAGE_CHARACTERS, rule):
        return gap, False
    for first, stop in tokeniser.spans(text[start : start + _LOOKAHEAD], rule):
        if stop - first > limits.TOKEN_CHARACTERS:
            return start + first, True
        if stop >= PASSAGE_CHARACTERS:
            return start + (stop if first < PASSAGE_CHARACTERS else PASSAGE_CHARACTERS), False
    return start + PASSAGE_CHARACTERS, False


def _after_token(text: str, rule: TokenRule, pieces: Iterator[str]) -> str:
    """What follows the token that begins the text, which may run on through any number of further pieces."""
    # Punctuation at the very end may yet turn out to be inside the token.
    while (end := next(tokeniser.spans(text, rule))[1]) >= len(text) - _UNDECIDED:
        if (more := next(pieces, None)) is None:
            break
        text = text[:_UNDECIDED] + text[end - 1 :] + more
    return text[end:]


def _all_passages(pieces: Iterator[str], rule: TokenRule, omitted: Omissions) -> Iterator[str]:
    pending, ended = "", False
    while not ended:
        more = next(pieces, None)
        pending, start, ended = pending + (more or ""), 0, more is None
        while len(pending) - start > (PASSAGE_CHARACTERS if ended else _LOOKAHEAD):
            cut, too_long = _next_cut(pending, start, rule)
            if cut > start:
                yield pending[start:cut]
            start = cut
            if too_long:
                omitted.add_word(pending[cut : cut + PASSAGE_CHARACTERS])
                pending, start = " " + _after_token(pending[cut:], rule, pieces), 0
        pending = pending[start:]
    if not tokeniser.is_blank(pending, rule):
        yield pending


def cut(pieces: Iterable[str], rule: TokenRule, omitted: Omissions) -> Iterator[str]:
    """At least one passage. Blank ones at the start are dropped, and tokens past the limit are left out."""
    begun = False
    for passage in _all_passages(iter(pieces), rule, omitted):
        if begun := begun or not tokeniser.is_blank(passage, rule):
            yield passage
    if not begun:
        yield ""
