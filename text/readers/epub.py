"""EPUB books: the chapters in their reading order, without the title page and the table of contents."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from lexspace.text.documents import Document
from lexspace.text.file_types import NotTextError
from lexspace.text.readers import gutenberg, html, prose, trees
from lexspace.text.readers.base import Content
from lexspace.text.readers.trees import Element


def _chapters(book: Element, folder: str) -> list[str]:
    def place(element: Element) -> str:
        return posixpath.normpath(posixpath.join(folder, unquote(element.get("href", ""))))

    items = {item.get("id"): item for item in book.iter("{*}item")}
    apparatus = {place(item) for item in items.values() if "nav" in item.get("properties", "").split()}
    apparatus |= {place(link) for link in book.iter("{*}reference") if link.get("type") in ("toc", "title-page")}
    spine = (items[link.get("idref")] for link in book.iter("{*}itemref"))
    chapters = list(dict.fromkeys(place(item) for item in spine if "html" in item.get("media-type", "html")))
    return [name for name in chapters if name not in apparatus] or chapters


def read(content: Content) -> Iterator[Document]:
    package = trees.Package(content.data())
    path = package.tree("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    book = package.tree(path)
    chapters = _chapters(book, posixpath.dirname(path))
    # Many books encrypt only their fonts.
    encryption = package.optional_tree("META-INF/encryption.xml")
    if encryption is not None and any(unquote(part.get("URI", "")) in chapters for part in encryption.iter("{*}*")):
        raise NotTextError("is locked by its seller's copy protection")
    pages = (
        Content(iter([package.read(name)]), content.options._replace(encoding="utf-8"), content.rule)
        for name in chapters
    )
    texts = (html.text_of(html.parsed(page.whole_text(html.DECLARATION), is_xhtml=True)) for page in pages)
    authors = "; ".join(map(trees.text_of, book.iter("{*}creator")))
    fields = prose.described(trees.first_text(book, "title"), authors, trees.first_text(book, "date"))
    return prose.documents([prose.Work(gutenberg.without_wrapping("\n\n".join(filter(None, texts))), fields)], content)
