"""Plain text as documents, and documents as passages of bounded size."""

import re
from collections.abc import Iterable, Iterator

from lexspace import limits
from lexspace.store.files import Unit
from lexspace.store.settings import TokenRule
from lexspace.text import tokeniser
from lexspace.text.omissions import Omissions

# Some text, and whether it ends its document.
Fragment = tuple[str, bool]
# A document's number, and some of its text.
Passage = tuple[int, str]

PASSAGE_CHARACTERS = 4_000
# A cut is chosen only with this much text in view, so it does not depend on how the file was read.
_LOOKAHEAD = PASSAGE_CHARACTERS + limits.TOKEN_CHARACTERS + 2
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def fragments(chunks: Iterable[str], unit: Unit) -> Iterator[Fragment]:
    carried = ""
    for chunk in chunks:
        if unit == "paragraph":
            *ended, rest = _BLANK_LINE.split(carried + chunk)
            # The last line may yet turn out blank.
            cut = rest.rfind("\n")
            rest, carried = (rest[:cut], rest[cut:]) if cut >= 0 and not rest[cut:].strip() else (rest, "")
        else:
            *ended, rest = chunk.split("\n") if unit == "line" else [chunk]
        for text in ended:
            yield text, True
        yield rest, False
    yield "", True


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


def _after_token(text: str, start: int, rule: TokenRule, pieces: Iterator[Fragment], ends: bool) -> Fragment:
    """What follows the token at `start`, which may run on through any number of further pieces."""
    # An apostrophe at the very end may yet turn out to be inside the token.
    while (end := tokeniser.pattern(rule).match(text, start).end()) >= len(text) - 1 and not ends:
        more, ends = next(pieces, ("", True))
        text, start = text[start] + text[end:] + more, 0
    return text[end:], ends


def passages(pieces: Iterator[Fragment], rule: TokenRule, omitted: Omissions, *, keep_blank: bool) -> Iterator[Passage]:
    """Number the documents from 1, and cut the long ones. Blank documents count only with `keep_blank`."""
    blank = tokeniser.ASCII_SPACE if rule == "whitespace" else None
    document, begun, pending = 1, False, ""
    for text, ends in pieces:
        pending += text
        start = 0
        while len(pending) - start > (PASSAGE_CHARACTERS if ends else _LOOKAHEAD):
            cut, too_long = _next_cut(pending, start, rule)
            if cut > start and (begun or pending[start:cut].strip(blank)):
                yield document, pending[start:cut]
                begun = True
            start = cut
            if too_long:
                omitted.add_word(pending[cut : cut + PASSAGE_CHARACTERS])
                rest, ends = _after_token(pending, cut, rule, pieces, ends)
                pending, start = " " + rest, 0
        pending = pending[start:]
        if ends:
            if pending.strip(blank) or (keep_blank and not begun):
                yield document, pending
                begun = True
            document, begun, pending = document + begun, False, ""
