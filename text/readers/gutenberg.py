"""Project Gutenberg's books, without the header before each and the licence after it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from lexspace.text import source
from lexspace.text.documents import Document
from lexspace.text.readers import prose
from lexspace.text.readers.base import Content

_START = r"\*\*\* ?START OF (?:THE|THIS) PROJECT GUTENBERG(?:[^*]{0,300}\*\*\*)?|\*END\*? ?THE SMALL PRINT"
_END = r"\*\*\* ?END OF (?:THE|THIS) PROJECT GUTENBERG|End of (?:[Tt]he |this )?Project Gutenberg(?:['’]s| E[BbTt-])"
_MARK = re.compile(rf"^[ \t]*(?:({_START})|{_END}).*", re.MULTILINE)


def _field(name: str, header: str) -> str | None:
    """It may go on in indented lines."""
    found = re.search(rf"^{name}:(.+(?:\n +\S.*)*)", header, re.MULTILINE)
    return found and found[1]


def _stretches(pieces: Iterable[str]) -> Iterator[tuple[tuple[int, bool], str]]:
    """Text, each piece with the number of marks before it and whether it is in a book."""
    marks, is_in_book = 0, False
    for piece in pieces:
        start = 0
        for mark in _MARK.finditer(piece) if re.search("GUTENBERG|Gutenberg|SMALL PRINT", piece) else ():
            yield (marks, is_in_book), piece[start : mark.start()]
            marks, is_in_book, start = marks + 1, bool(mark[1]), mark.end()
        yield (marks, is_in_book), piece[start:]


def _books(pieces: Iterable[str]) -> Iterator[prose.Work]:
    header = ""
    for (_, is_in_book), group in groupby(_stretches(pieces), itemgetter(0)):
        texts = map(itemgetter(1), group)
        if is_in_book:
            yield prose.Work(texts, prose.described(_field("Title", header), _field("Author", header)))
        else:
            header = "".join(texts)


def without_wrapping(text: str) -> str:
    """For a book in another layout than plain text. Any other text is left as it is."""
    if "GUTENBERG" not in text or not re.search(f"(?m)^[ \t]*(?:{_START})", text):
        return text
    return "".join(chain.from_iterable(book.text for book in _books([text]))).strip()


def read(content: Content) -> Iterator[Document]:
    return prose.documents(_books(source.whole_lines(content.text())), content)
