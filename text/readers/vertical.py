"""Vertical files, as CWB and Sketch Engine take them: a token a line, with tags on lines of their own."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from lexspace import limits
from lexspace.text import cells, source
from lexspace.text.documents import Document
from lexspace.text.omissions import Omissions
from lexspace.text.readers.base import Content

_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_GLUE = re.compile(r"\n<g ?/> *\n")
_ENDS_LINE = re.compile(r"\n</(?:s|p|l|u|head|sentence|paragraph|text|doc)> *(?=\n)")
_TAG = re.compile(r"\n<[/!?a-zA-Z][^\n]*> *(?=\n)")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#x?[0-9a-fA-F]+);")
_LINE_END = "\r"
# A document that lies in more pieces of the file is given piece by piece.
_WHOLE_PIECES = 2


def _running(lines: str, annotation: re.Pattern[str], *, glues: bool) -> str:
    text = annotation.sub("", f"\n{lines}")
    text = _ENDS_LINE.sub(_LINE_END, _GLUE.sub("", text) if glues else text)
    text = _TAG.sub("", text.replace(_LINE_END, _LINE_END + "\n")).replace("\n\n", "\n").replace("\n", " ")
    text = re.sub(f"(?: *{_LINE_END})+ *", "\n", text).lstrip()
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _stretches(content: Content) -> Iterator[tuple[tuple[int, str], str]]:
    """Running text, with the number and the attributes of the document that it is in."""
    outermost = re.search(r"(?m)^<(text|doc)[\s>]", content.glimpse)
    start = re.compile(rf"(?m)^<{outermost[1] if outermost else '(?:text|doc)'}(\s.*|)> *$")
    annotation = re.compile(r"\t.*" if "\t" in content.glimpse else r"(?m)(?<=\S) (?!.*>$).*")
    # Korp's files name their columns, and the word's need not be the first.
    names = re.search(r"positional-attributes:(.*?)-->", content.glimpse)
    if before := names and "word" in names[1].split() and names[1].split().index("word"):
        annotation = re.compile(rf"(?m)^(?:[^\t\n]*\t){{{before}}}|\t.*")
    key = 0, ""
    for piece in source.whole_lines(content.text()):
        for place, part in enumerate(start.split(piece if piece.endswith("\n") else piece + "\n")):
            if place % 2:
                key = key[0] + 1, part
            else:
                yield key, _running(part, annotation, glues=content.rule.folds)


@lru_cache(maxsize=1 << 12)
def _value(name: str, text: str) -> Any:
    return cells.converter(name, [text], Omissions())(text) if len(text) <= limits.FIELD_CHARACTERS else None


def read(content: Content) -> Iterator[Document]:
    number = 0
    for (tags, attributes), group in groupby(_stretches(content), itemgetter(0)):
        rest = map(itemgetter(1), group)
        first = list(islice(rest, _WHOLE_PIECES + 1))
        if not tags and len(first) <= _WHOLE_PIECES and not "".join(first).strip():
            continue
        stated = {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(attributes)}
        own_id, number = stated.pop("id", None), number + 1
        values = {name: value for name, text in stated.items() if (value := _value(name, text)) is not None}
        yield Document(
            number, "".join(first) if len(first) <= _WHOLE_PIECES else chain(first, rest), own_id or None, values
        )
