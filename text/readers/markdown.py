"""Markdown, with its front matter as fields."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.footnote import footnote_plugin

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text.documents import Document
from lexspace.text.readers import html, prose
from lexspace.text.readers.base import Content

_FRONT_MATTER = re.compile(
    r"(?s)\s*(?:---[ \t]*\n(?=\s*\S.*:)(.*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\n(.*?)\n\+\+\+)[ \t]*(?:\n|\Z)"
)
_HEADING_NAME = re.compile(r"(?m)^(#.*?) *\{[#.][^{}\n]*\} *$")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    return parser.use(footnote_plugin).use(attrs_plugin)


def _front_matter(found: re.Match[str]) -> dict[str, Any] | None:
    """None if it is only text between two rules."""
    import yaml

    from lexspace.text import fields

    try:
        stated = yaml.safe_load(found[1]) if found[1] else tomllib.loads(found[2])
    except (yaml.YAMLError, ValueError) as error:
        if not re.match(r"\s*[\w-]+ *[:=]", found[1] or found[2]):
            return None
        raise InputError(f"has front matter that cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(stated, dict):
        return None
    kept = ((str(name), fields.as_field(value, limits.FIELD_CHARACTERS)) for name, value in stated.items())
    return dict(islice(((name, value) for name, value in kept if value is not None), limits.FIELDS))


def read(content: Content) -> Iterator[Document]:
    text, fields = content.whole_text(), None
    if (found := _FRONT_MATTER.match(text)) and (fields := _front_matter(found)) is not None:
        text = text[found.end() :]
    parser, notes = _parser(), dict[str, Any]()
    tokens = parser.parse(_HEADING_NAME.sub(r"\1", text), notes)
    # The parser drops in silence whatever lies deeper.
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):
        raise InputError(f"has markup nested past the limit of {limits.MARKDOWN_DEPTH} levels")
    page = parser.renderer.render(tokens, parser.options, notes)
    return prose.documents([prose.Work(html.text_of(html.parsed(page)), fields or {})], content)
