"""Plain text: a document a file, a line or a paragraph."""

import re
from collections.abc import Iterable, Iterator

from lexspace.text.documents import Document, Unit
from lexspace.text.readers.base import Content
from lexspace.text.words import tokeniser

# Some text, and whether it ends its document.
_Fragment = tuple[str, bool]

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# Of the white space before a document's first word, no more than this is kept.
_KEPT_SPACE = 1_000
# A shorter document is given in one piece.
_WHOLE_CHARACTERS = 2_000_000


def _fragments(chunks: Iterable[str], unit: Unit) -> Iterator[_Fragment]:
    carried = ""
    for chunk in chunks:
        if unit == "paragraph":
            *ended, rest = _BLANK_LINE.split(carried + chunk)
            # The last line may yet turn out blank.
            cut = rest.rfind("\n")
            is_open = cut >= 0 and not rest[cut:].strip()
            rest, carried = (rest[:cut], rest[cut : cut + _KEPT_SPACE]) if is_open else (rest, "")
        else:
            *ended, rest = chunk.split("\n") if unit == "line" else [chunk]
        for text in ended:
            yield text, True
        yield rest, False
    yield "", True


def _until_end(first: str, fragments: Iterator[_Fragment]) -> Iterator[str]:
    yield first
    for text, ends in fragments:
        yield text
        if ends:
            return


def cut(chunks: Iterable[str], content: Content) -> Iterator[Document]:
    """Blank stretches are no documents, and take no number."""
    fragments, number, space = _fragments(chunks, content.options.unit), 0, ""
    for text, ends in fragments:
        if tokeniser.is_blank(text, content.rule):
            space = "" if ends else (space + text)[-_KEPT_SPACE:]
            continue
        number, text, space = number + 1, space + text, ""
        while not ends and len(text) < _WHOLE_CHARACTERS:
            more, ends = next(fragments)
            text += more
        yield Document(number, text if ends else _until_end(text, fragments))


def read(content: Content) -> Iterator[Document]:
    return cut(content.text(), content)
