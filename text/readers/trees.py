"""XML as a tree, from a file or from a zipped package. Elements are named without their namespaces."""

import io
import re
from collections.abc import Iterable
from typing import Any

from lxml import etree

from lexspace.errors import InputError
from lexspace.text import archives
from lexspace.text.file_types import LOCKED, NotTextError, is_locked_office
from lexspace.text.readers import prose

Element = Any

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def parsed(data: bytes, encoding: str | None = None) -> Element:
    """Nothing is loaded from outside the data. libxml2 limits the depth, and how far entities expand."""
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities="internal",
        no_network=True,
        load_dtd=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise InputError(f"is XML that cannot be read: {re.sub(r', (see|use|try) [^,]*', '', error.msg)}") from None


def tags(names: Iterable[str] | str) -> list[str]:
    return [f"{{*}}{name}" for name in (names.split() if isinstance(names, str) else names)]


def name_of(element: Element) -> str:
    return str(element.tag.rpartition("}")[2])


def attribute(element: Element, name: str) -> str | None:
    return next((value for key, value in element.attrib.items() if key.rpartition("}")[2] == name), None)


def text_of(element: Element) -> str:
    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def first_text(root: Element | None, names: str) -> str | None:
    """Of the first element that has any, trying the names in turn."""
    found = (text_of(element) for tag in tags(names) for element in (() if root is None else root.iter(tag)))
    return next(filter(str.strip, found), None)


def drop(root: Element, names: str) -> None:
    etree.strip_elements(root, *tags(names), with_tail=False)


def drop_each(root: Element, elements: Iterable[Element]) -> None:
    for element in list(elements):
        element.tag = "lexspace-dropped"
    drop(root, "lexspace-dropped")


def set_apart(element: Element, mark: str) -> None:
    element.text, element.tail = mark + (element.text or ""), mark + (element.tail or "")


def move_to_end(root: Element, names: str) -> None:
    """Notes and boxes would otherwise stand in the middle of a sentence, or of a word."""
    for element in list(root.iter(*tags(names))):
        stand_in = etree.Element("lexspace-moved")
        stand_in.tail, element.tail = element.tail, None
        element.getparent().replace(element, stand_in)
        root.append(element)
        set_apart(element, prose.BLOCK)


def refuse_old_office(data: bytes) -> None:
    """Office keeps a locked document in its old kind of file, whatever its name."""
    if data.startswith(_OLD_OFFICE):
        raise NotTextError(LOCKED if is_locked_office(data) else "is an Office 97 document; save it as .docx")


class Package:
    """A zip archive of XML files."""

    def __init__(self, data: bytes) -> None:
        self._zip = archives.opened_zip(io.BytesIO(data), archives.allowance(len(data)))
        self.names = frozenset(self._zip.namelist())

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise InputError(f"is damaged, or not what its name says: it lacks the part {name}")
        return self._zip.read(name)

    def tree(self, name: str) -> Element:
        return parsed(self.read(name))

    def optional_tree(self, name: str) -> Element | None:
        return self.tree(name) if name in self.names else None
