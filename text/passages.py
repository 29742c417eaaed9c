"""A document's text as passages of bounded size."""

from collections.abc import Iterable, Iterator

from lexspace import limits
from lexspace.text import tokeniser
from lexspace.text.omissions import Omissions
from lexspace.text.tokeniser import TokenRule

PASSAGE_CHARACTERS = 4_000
# A cut is chosen only with this much text in view, so it does not depend on how the file was read.
_LOOKAHEAD = PASSAGE_CHARACTERS + limits.TOKEN_CHARACTERS + 2


def _next_cut(text: str, start: int, rule: TokenRule) -> tuple[int, bool]:
    """Where the passage from `start` ends: after white space if possible, and never inside a token.

    Also whether a token that is too long begins there.
    """
    stop = start + PASSAGE_CHARACTERS
    space = max(text.rfind(" ", start, stop), text.rfind("\n", start, stop))
    if space >= start:
        return space + 1, False
    for match in tokeniser.pattern(rule).finditer(text, start, start + _LOOKAHEAD):
        if match.end() - match.start() > limits.TOKEN_CHARACTERS:
            return match.start(), True
        if match.end() >= stop:
            return int(match.end()) if match.start() < stop else stop, False
    return stop, False


def _after_token(text: str, start: int, rule: TokenRule, pieces: Iterator[str]) -> str:
    """What follows the token at `start`, which may run on through any number of further pieces."""
    # An apostrophe at the very end may yet turn out to be inside the token.
    while (end := tokeniser.pattern(rule).match(text, start).end()) >= len(text) - 1:
        if (more := next(pieces, None)) is None:
            break
        text, start = text[start] + text[end:] + more, 0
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
                pending, start = " " + _after_token(pending, cut, rule, pieces), 0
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
