"""Dependency-parsed text: CDT's `<text>`/`<s>` format, CoNLL-X and CoNLL-U."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from lexspace.errors import InputError
from lexspace.text.documents import Document, Parse
from lexspace.text.readers.base import Content, Reader

_OPENING = re.compile(
    r"(?:[ \t]*(?:[#<][^\n]*)?\n)*+(?:\d+[-.]\d+[ \t][^\n]*\n)*+"
    r"1(?:(?:\t[^\t\n]*){5}\t(?:\d+|_)\t|(?: +\S+){5} +\d+(?: +\S+){3} *\n)"
)


def _pieces(content: Content) -> Iterator[tuple[int, str | Parse]]:
    """Text and parses, each with its document's number."""
    from lexspace.text import conll

    number, is_blank = 0, True
    for block in content.mapper(
        lambda piece: conll.parse(piece[0], piece[1], content.rule), conll.sentences(content.text())
    ):
        # Words before the first mark make a document too.
        number, is_blank = number or int(0 in block.documents), is_blank and block.is_blank
        for mark in range(block.marks + 1):
            for piece in block.documents.get(mark, [""] if mark else []):
                yield number + mark, piece
        number += block.marks
    if not number and not is_blank:
        raise InputError("holds comments or markup, but no line of CoNLL columns")


def _read(content: Content) -> Iterator[Document]:
    for number, pieces in groupby(_pieces(content), itemgetter(0)):
        yield Document(number, map(itemgetter(1), pieces))


READER = Reader(_read, recognises=lambda content: bool(_OPENING.match(content.head)))
