"""XML of any vocabulary: its text, without its tags."""

import re
from collections.abc import Iterator
from html.entities import html5

from lxml import etree

from lexspace.text.documents import Document
from lexspace.text.file_types import NotTextError
from lexspace.text.readers import odt, prose, tei, trees
from lexspace.text.readers.base import Content
from lexspace.text.readers.trees import Element

_DECLARATION = r"""\A\s*<\?xml\s[^<>]*encoding\s*=\s*["']([-\w]+)"""
_PROLOGUE = re.compile(r"<\?xml\s[^<>]*\?>")
_ENTITY = re.compile(r"<!\[CDATA\[(?s:.*?)\]\]>|&(?!amp;|lt;|gt;|quot;|apos;)(\w+;)")
_INLINE_NAMES = "a b bold c em emph emphasis font hi i italic mw pc sc small span strong sub sup tt u underline w"
_BLOCK_NAMES = """
    abstract caption cell div entry h1 h2 h3 head heading item l li line note p para paragraph s sec section sentence
    speaker stage stagedir td th title xref
"""
_INLINE, _BLOCKS = frozenset(_INLINE_NAMES.split()), frozenset(_BLOCK_NAMES.split())
_HEADERS = "header teiHeader fm metadata meta info description-header article-meta journal-meta"
_OTHER_KINDS = {
    "svg": "an image",
    "alto": "an ALTO file of a scanned page; export its text",
    "PcGts": "a PAGE file of a scanned page; export its text",
    "mediawiki": "a MediaWiki dump; run it through wikiextractor",
    "wordDocument": "a Word 2003 document; save it as .docx",
    "Workbook": "an Excel 2003 workbook; save it as .xlsx",
}


def _with_known_entities(text: str) -> str:
    """HTML's entities are what a DTD outside the file would nearly always have defined."""
    declared = {f"{name};" for name in re.findall(r"<!ENTITY\s+(\w+)", text)}

    def spelt(found: re.Match[str]) -> str:
        is_known = found[1] in html5 and found[1] not in declared
        return "".join(f"&#{ord(character)};" for character in html5[found[1]]) if is_known else found[0]

    return _ENTITY.sub(spelt, text) if "&" in text else text


def _roots(text: str) -> list[Element]:
    """Collections are often just their documents' elements, one after another."""
    text = _with_known_entities(text.lstrip())
    if "<!DOCTYPE" in text[:10_000]:
        return [trees.parsed(text.encode(), "utf-8")]
    whole = trees.parsed(f"<file>{_PROLOGUE.sub('', text)}</file>".encode(), "utf-8")
    has_loose_text = any((part or "").strip() for part in (whole.text, *(root.tail for root in whole)))
    return [whole] if has_loose_text else list(whole)


def _in_any_case(names: str) -> str:
    return " ".join(f"{name} {name.upper()} {name.title()}" for name in names.split())


def _mark_blocks(root: Element) -> None:
    """An element that is not known by its name is inline if text stands beside it."""
    for parent in root.iter(etree.Element):
        if len(parent):
            is_mixed = (parent.text or "").strip() or any(
                (child.tail or "").strip(" \t\n" + prose.BLOCK) for child in parent
            )
            for child in parent:
                name = trees.name_of(child).lower()
                if name in ("lb", "br"):
                    child.text = prose.LINE
                elif name in _BLOCKS or not (is_mixed or name in _INLINE):
                    trees.set_apart(child, prose.BLOCK)


def _of_any_kind(root: Element) -> prose.Work:
    def stated(names: str) -> str | None:
        return next(filter(None, map(root.get, names.split())), None) or trees.first_text(root, _in_any_case(names))

    tei.space_words(root)
    _mark_blocks(root)
    fields = prose.described(stated("article-title title"), stated("author creator"), stated("date year"))
    for header in root.iter(*trees.tags(_HEADERS)):
        root.extend(header.findall(".//{*}abstract"))
    trees.drop(root, _in_any_case(_HEADERS))
    return prose.Work(prose.tidied(trees.text_of(root)), fields, trees.attribute(root, "id"))


def _works(root: Element) -> Iterator[prose.Work]:
    name = trees.name_of(root)
    if name in _OTHER_KINDS:
        raise NotTextError(f"is {_OTHER_KINDS[name]}")
    if name in tei.ROOTS:
        yield from tei.works(root)
    elif "opendocument" in root.tag:
        yield odt.work(root, root.find("{*}meta"))
    else:
        yield _of_any_kind(root)


def read(content: Content) -> Iterator[Document]:
    roots = _roots(content.whole_text(_DECLARATION))
    if any(root.find(".//{http://www.w3.org/2001/XInclude}include") is not None for root in roots):
        content.omitted.add_doubt("what it takes from other files by xi:include is not read with it")
    return prose.documents((work for root in roots for work in _works(root)), content)
