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

# Prose often names one of these. Left open, it would hide all that follows from an HTML parser.
_HIDING = re.compile(
    r"(?i)<(title|script|style|textarea|iframe|noscript|noframes|select|nav|template|svg|video|audio|xmp|plaintext)\b"
)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    return parser.use(footnote_plugin).use(attrs_plugin)


def _front_matter(found: re.Match[str], content: Content) -> dict[str, Any] | None:
    """None if it is only text between two rules."""
    import yaml

    from lexspace.text import fields

    try:
        stated = yaml.safe_load(found[1]) if found[1] else tomllib.loads(found[2])
    except (yaml.YAMLError, ValueError) as error:
        if not re.match(r"\s*[\w-]+ *[:=]", found[1] or found[2]):
            return None
        content.omitted.add_doubt(f"its front matter gives no fields: {' '.join(str(error).split())}")
        return {}
    if not isinstance(stated, dict):
        return None
    kept = ((str(name), fields.as_field(value, limits.FIELD_CHARACTERS)) for name, value in stated.items())
    return dict(islice(((name, value) for name, value in kept if value is not None), limits.FIELDS))


def read(content: Content) -> Iterator[Document]:
    text, fields = content.whole_text(), None
    if (found := _FRONT_MATTER.match(text)) and (fields := _front_matter(found, content)) is not None:
        text = text[found.end() :]
    parser, notes = _parser(), dict[str, Any]()
    tokens = parser.parse(_HEADING_NAME.sub(r"\1", text), notes)
    # The parser drops in silence whatever lies deeper.
    if any(token.level >= limits.MARKDOWN_DEPTH - 1 for token in tokens):
        raise InputError(f"has markup nested past the limit of {limits.MARKDOWN_DEPTH} levels")
    page = parser.renderer.render(tokens, parser.options, notes)
    lowered = page.lower() if _HIDING.search(page) else ""
    unclosed = {name for name in _HIDING.findall(lowered) if lowered.count(f"<{name}") > lowered.count(f"</{name}")}
    page = _HIDING.sub(lambda tag: f"&lt;{tag[1]}" if tag[1].lower() in unclosed else tag[0], page)
    return prose.documents([prose.Work(html.text_of(html.parsed(page)), fields or {})], content)
