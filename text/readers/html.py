"""Web pages: the text that a browser would show, without the menus."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from lexspace import limits
from lexspace.errors import InputError
from lexspace.text.documents import Document
from lexspace.text.readers import gutenberg, prose
from lexspace.text.readers.base import Content

DECLARATION = r"""(?i)<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=\s*["']?([-\w]+)"""
_UNSHOWN = (
    "script, style, template, noscript, iframe, noframes, svg, select, nav, rt, rp, annotation, video, audio, title, "
    "[hidden]:not([hidden=until-found]), "
    "[role=navigation], [style*='display:none'], [style*='display: none'], "
    # The numbers of notes and of pages would join the word before them.
    "[role=doc-noteref], [role=doc-backlink], [role=doc-pagebreak], a.footnote-ref, a.footnote-back, sup.footnote-ref, "
    "a.footnote-backref, sup > a[href*='#'], a[href*='#'] > sup, .pagenum, .mw-editsection, "
    r"[epub\:type~=noteref], [epub\:type~=pagebreak], [epub\:type~=titlepage], [epub\:type~=toc]"
)
_BLOCKS = (
    "address, article, aside, blockquote, button, caption, center, dd, details, dialog, div, dl, dt, fieldset, "
    "figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, label, legend, li, main, ol, option, p, "
    "pre, section, summary, table, td, textarea, th, ul"
)
# XHTML may close these at once, which to an HTML parser leaves them open for the rest of the page.
_SELF_CLOSED = re.compile(r"<(?!br|hr|svg|path)([a-z][a-z0-9]*)(\s[^<>]*+)?(?<=/)>|<([a-z][a-z0-9]*)/>")
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|dl|center)\b", re.IGNORECASE)
_FIELDS = {
    "title": ("citation_title", "dc.title", "og:title"),
    "author": ("author", "citation_author", "dc.creator", "dcterms.creator"),
    "date": ("date", "article:published_time", "citation_publication_date", "dc.date", "dcterms.date", "created"),
}


def _closed(tag: re.Match[str]) -> str:
    name = tag[1] or tag[3]
    return tag[0] if name == "br" else f"{tag[0]}</{name}>"


def parsed(page: str, *, is_xhtml: bool = False) -> LexborHTMLParser:
    # The parser's time grows with the square of the depth.
    if page.count("<") > limits.HTML_DEPTH:
        depths = accumulate(-1 if closes else 1 for closes in _CONTAINER.findall(page))
        if max(depths, default=0) > limits.HTML_DEPTH:
            raise InputError(f"has markup nested past the limit of {limits.HTML_DEPTH:,} levels")
    is_xhtml = is_xhtml or "http://www.w3.org/1999/xhtml" in page[:2_000]
    return LexborHTMLParser(_SELF_CLOSED.sub(_closed, page) if is_xhtml else page)


def text_of(tree: LexborHTMLParser) -> str:
    """It takes the tree apart."""
    if (body := tree.body) is None:
        return ""
    # Some pages are hidden as a whole until a script has run.
    for node in reversed(body.css(_UNSHOWN)):
        if node.tag != "body":
            node.remove()
    for node in body.css("br"):
        node.insert_before(prose.LINE)
    for node in body.css("pre"):
        lines = node.text().replace("\n", prose.LINE)
        node.inner_html = ""
        node.insert_child(lines)
    for node in body.css(_BLOCKS):
        node.insert_before(prose.BLOCK)
        node.insert_after(prose.BLOCK)
    return prose.tidied(body.text())


def plain_text(markup: str) -> str:
    """Of a record."""
    return text_of(parsed(markup)) if "<" in markup or "&" in markup else markup


def _fields(tree: LexborHTMLParser) -> dict[str, Any]:
    stated: dict[str, list[str]] = {}
    for meta in (node.attributes for node in tree.css("meta[content]")):
        stated.setdefault((meta.get("name") or meta.get("property") or "").lower(), []).append(meta["content"] or "")
    lists = {field: next(filter(None, map(stated.get, names)), [""]) for field, names in _FIELDS.items()}
    found = {field: "; ".join(values) if field == "author" else values[0] for field, values in lists.items()}
    title = tree.css_first("head > title")
    return prose.described(found["title"] or (title.text() if title else None), found["author"], found["date"])


def read(content: Content) -> Iterator[Document]:
    tree = parsed(content.whole_text(DECLARATION))
    fields = _fields(tree)
    return prose.documents([prose.Work(gutenberg.without_wrapping(text_of(tree)), fields)], content)
