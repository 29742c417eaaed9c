"""Word documents, with their tracked changes accepted. Notes follow the text; headers and comments are left out."""

import posixpath
from collections.abc import Iterator

from lexspace.text.documents import Document
from lexspace.text.readers import prose, trees
from lexspace.text.readers.base import Content
from lexspace.text.readers.trees import Element

_MARKS = {"p": prose.BLOCK, "br": prose.LINE, "cr": prose.LINE, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# A fallback repeats a drawing for older programs.
_UNSHOWN = "del moveFrom Fallback rt pPr"


def _is_contents(gallery: Element) -> bool:
    return trees.attribute(gallery, "val") == "Table of Contents"


def _text(root: Element) -> str:
    trees.drop(root, _UNSHOWN)
    hidden = (mark for mark in root.iter("{*}vanish") if trees.attribute(mark, "val") not in ("0", "false", "off"))
    contents = filter(_is_contents, root.iter("{*}docPartGallery"))
    runs = [mark.getparent().getparent() for mark in hidden]
    tables = [table for gallery in contents for table in gallery.iterancestors("{*}sdt")]
    trees.drop_each(root, [run for run in runs if trees.name_of(run) == "r"] + tables)
    trees.move_to_end(root, "txbxContent")
    parts = []
    for element in root.iter(*trees.tags([*_MARKS, "t"])):
        parts.append((element.text or "") if element.tag.endswith("}t") else _MARKS[trees.name_of(element)])
    return prose.tidied("".join(parts))


def read(content: Content) -> Iterator[Document]:
    data = content.data()
    trees.refuse_old_office(data)
    package = trees.Package(data)
    links = package.tree("_rels/.rels")
    main = next(
        (link.get("Target") for link in links if link.get("Type", "").endswith("/officeDocument")), "word/document.xml"
    )
    notes = (posixpath.join(posixpath.dirname(main), name).lstrip("/") for name in ("footnotes.xml", "endnotes.xml"))
    texts = [
        _text(package.tree(name)) for name in (main.lstrip("/"), *(name for name in notes if name in package.names))
    ]
    core = package.optional_tree("docProps/core.xml")
    fields = prose.described(*(trees.first_text(core, name) for name in ("title", "creator", "created")))
    return prose.documents([prose.Work("\n\n".join(filter(None, texts)), fields)], content)
