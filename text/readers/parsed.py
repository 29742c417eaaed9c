"""Dependency-parsed text: CDT's `<text>`/`<s>` format, CoNLL-X, CoNLL-U and CoNLL-U Plus."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from lexspace.errors import InputError
from lexspace.text import conll
from lexspace.text.documents import Document, Parse
from lexspace.text.readers.base import Content


def _pieces(content: Content) -> Iterator[tuple[tuple[int, str | None], str | Parse]]:
    """Text and parses, each with its document's number and id."""
    number, own_id, is_blank, columns = 0, None, True, conll.Columns.declared(content.glimpse)
    for block in content.mapper(
        lambda piece: conll.parse(piece[0], piece[1], columns, content.rule), conll.sentences(content.text())
    ):
        # Words before the first mark make a document too.
        number, is_blank = number or int(0 in block.documents), is_blank and block.is_blank
        ids = [own_id, *block.ids]
        for mark, own_id in enumerate(ids):
            for piece in block.documents.get(mark, [""] if mark else []):
                yield (number + mark, own_id), piece
        number += len(block.ids)
    if not number and not is_blank:
        raise InputError("holds comments or markup, but no line of CoNLL columns")


def read(content: Content) -> Iterator[Document]:
    for (number, own_id), pieces in groupby(_pieces(content), itemgetter(0)):
        yield Document(number, map(itemgetter(1), pieces), own_id)
