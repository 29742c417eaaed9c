"""Plain text as documents, and documents as passages of bounded size."""

import re
from collections.abc import Iterable, Iterator

from lexspace import limits
from lexspace.errors import InputError
from lexspace.ingest import tokeniser
from lexspace.store.files import Unit
from lexspace.store.settings import TokenRule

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


def _next_cut(text: str, start: int, rule: TokenRule) -> int:
    """Where the passage from `start` ends: after white space if possible, and never inside a token."""
    stop = start + PASSAGE_CHARACTERS
    space = max(text.rfind(" ", start, stop), text.rfind("\n", start, stop))
    if space >= start:
        return space + 1
    for match in tokeniser.pattern(rule).finditer(text, start, start + _LOOKAHEAD):
        if match.end() - match.start() > limits.TOKEN_CHARACTERS:
            raise InputError(
                f"has a word longer than the limit of {limits.TOKEN_CHARACTERS:,} characters: {match[0][:30]}..."
            )
        if match.end() >= stop:
            return int(match.end()) if match.start() < stop else stop
    return stop


def passages(pieces: Iterable[Fragment], rule: TokenRule, *, keep_blank: bool) -> Iterator[Passage]:
    """Number the documents from 1, and cut the long ones. Blank documents count only with `keep_blank`."""
    blank = tokeniser.ASCII_SPACE if rule == "whitespace" else None
    document, begun, pending = 1, False, ""
    for text, ends in pieces:
        pending += text
        start = 0
        while len(pending) - start > (PASSAGE_CHARACTERS if ends else _LOOKAHEAD):
            cut = _next_cut(pending, start, rule)
            if begun or pending[start:cut].strip(blank):
                yield document, pending[start:cut]
                begun = True
            start = cut
        pending = pending[start:]
        if ends:
            if pending.strip(blank) or (keep_blank and not begun):
                yield document, pending
                begun = True
            document, begun, pending = document + begun, False, ""
