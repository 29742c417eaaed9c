"""OpenDocument text, with its tracked changes accepted. Notes follow the text; headers and comments are left out."""

from collections.abc import Iterator
from itertools import takewhile

from lexspace.text.documents import Document
from lexspace.text.file_types import LOCKED, NotTextError
from lexspace.text.readers import prose, trees
from lexspace.text.readers.base import Content
from lexspace.text.readers.trees import Element

_UNSHOWN = "annotation tracked-changes note-citation table-of-content ruby-text binary-data desc forms hidden-text"
_PICTURE_TITLE = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}title"
_MARKS = {"s": " ", "tab": " ", "line-break": prose.LINE}


def _drop_deleted(body: Element) -> None:
    """A flat file keeps deleted text where it stood, between two marks."""
    deleted = {trees.attribute(change.getparent(), "id") for change in body.iter("{*}deletion")}
    for start in body.iter("{*}change-start") if deleted else ():
        if trees.attribute(start, "change-id") in deleted:
            start.tail = None
            for part in takewhile(lambda part: trees.name_of(part) != "change-end", list(start.itersiblings())):
                part.clear()


def work(root: Element, meta: Element | None) -> prose.Work:
    body = root.find("{*}body")
    _drop_deleted(body)
    styles = (
        look.getparent() for look in root.iter("{*}text-properties") if trees.attribute(look, "display") == "none"
    )
    hidden = {trees.attribute(style, "name") for style in styles} - {None}
    trees.drop_each(body, (part for part in body.iter() if hidden and trees.attribute(part, "style-name") in hidden))
    trees.drop(body, _UNSHOWN)
    trees.drop_each(body, body.iter(_PICTURE_TITLE))
    trees.move_to_end(body, "note text-box")
    for element in body.iter(*trees.tags(_MARKS)):
        element.text = _MARKS[trees.name_of(element)]
    for block in body.iter(*trees.tags("p h")):
        trees.set_apart(block, prose.BLOCK)
    stated = (trees.first_text(meta, names) for names in ("title", "initial-creator creator", "creation-date date"))
    return prose.Work(prose.tidied(trees.text_of(body)), prose.described(*stated))


def read(content: Content) -> Iterator[Document]:
    package = trees.Package(content.data())
    if "META-INF/manifest.xml" in package.names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise NotTextError(LOCKED)
    return prose.documents([work(package.tree("content.xml"), package.optional_tree("meta.xml"))], content)
