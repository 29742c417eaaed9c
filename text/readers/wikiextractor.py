"""wikiextractor's output: articles between `<doc>` lines. It is not XML, as its titles are not escaped."""

import html
import re
from collections.abc import Iterator

from lexspace.errors import InputError
from lexspace.text import source
from lexspace.text.documents import Document
from lexspace.text.readers import prose
from lexspace.text.readers.base import Content

_ARTICLE = re.compile(r'\s*<doc id="([^"]*)"(.*?) title="(.*)">[ \t]*\n')
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|#x?\w+);")


def _unescaped(text: str) -> str:
    """Some versions escape the text, and others leave `&copy` in an address as it is."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _articles(content: Content) -> Iterator[prose.Work]:
    held = ""
    for piece in source.whole_lines(content.text()):
        *articles, held = (held + piece).split("\n</doc>")
        for article in articles:
            if not (tag := _ARTICLE.match(article + "\n")):
                raise InputError(f"has text outside an article's <doc> lines: {article.strip()[:40]!r}")
            fields = {**prose.described(_unescaped(tag[3])), **dict(re.findall(r'(\w+)="([^"]*)"', tag[2]))}
            yield prose.Work(_unescaped(article[tag.end() :]), fields, tag[1] or None)
    if held.strip():
        raise InputError("is cut short: its last article has no </doc>")


def read(content: Content) -> Iterator[Document]:
    return prose.documents(_articles(content), content)
