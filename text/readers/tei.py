"""TEI: the body of each text as its editor would have it read, with fields from the header."""

import re
from collections.abc import Iterator

from lexspace.text.readers import prose, trees
from lexspace.text.readers.trees import Element
from lexspace.text.words.tokeniser import HYPHENS

ROOTS = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2")

_BLOCKS = (
    "ab address addrLine argument bibl byline castItem cell closer dateline div div1 div2 div3 div4 entry epigraph "
    "figure head item label lg list opener p postscript roleDesc row salute signed sp speaker stage trailer u"
)
_UNREAD = "del fw figDesc desc index surplus rt binaryObject facsimile"
_PREFERRED = ("corr", "reg", "expan", "lem")
_BREAKS = "lb pb cb milestone"
# Parts of names, which are often written with nothing between them.
_SPACED = "s space gap forename surname nameLink roleName addName settlement country region"
# Unicode sets these aside for a program's own use. They mark a break inside a word, and the end of a page.
_NO_BREAK, _PAGE = "\ufdd0", "\ufdd1"
_GAP = rf"[ \t\r\n{prose.LINE}{_PAGE}]"
_INSIDE_WORD = re.compile(rf"[{HYPHENS}]?{_GAP}*+{_NO_BREAK}[{_NO_BREAK}{_GAP[1:]}*+")
_AFTER_HYPHEN = re.compile(rf"(?<=\w[{HYPHENS}])[ \t\r\n]*+[{prose.LINE}{_PAGE}]{_GAP}*+")
# Where a text's own date may be, best first. That of the edition comes last.
_DATES = (
    ".//{*}creation//{*}date",
    ".//{*}correspAction[@type='sent']/{*}date",
    ".//{*}bibl[@type='firstEdition']//{*}date",
    ".//{*}bibl[@type='printSource']//{*}date",
    ".//{*}sourceDesc//{*}date",
    ".//{*}publicationStmt/{*}date",
)


def _choose_readings(body: Element) -> None:
    rejected = []
    for choice in body.iter(*trees.tags("choice app rdgGrp")):
        chosen = min(choice, key=lambda reading: trees.name_of(reading) not in _PREFERRED, default=None)
        rejected += [reading for reading in choice if reading is not chosen]
        choice.text = None
        for reading in choice:
            reading.tail = None
    trees.drop_each(body, rejected)


def _mark_breaks(body: Element) -> None:
    for element in body.iter(*trees.tags(_BREAKS)):
        is_line = trees.name_of(element) == "lb"
        element.text = _NO_BREAK if element.get("break") == "no" else prose.LINE if is_line else _PAGE


def _unbroken(text: str) -> str:
    """A page may end inside a word, and white space beside it shows when it does not."""
    text = _INSIDE_WORD.sub("", text) if _NO_BREAK in text else text
    return _AFTER_HYPHEN.sub(prose.LINE, text).replace(_PAGE, "")


def space_words(root: Element) -> None:
    """Some tagged texts spell out their spaces, and in others each word is only an element."""
    words = list(root.iter("{*}w"))
    if 2 * sum(bool((word.text or "").endswith(" ") or word.tail) for word in words) <= len(words):
        for word in words:
            word.text = " " + (word.text or "")


def _text(body: Element) -> str:
    trees.drop(body, _UNREAD)
    _choose_readings(body)
    _mark_breaks(body)
    for mark in filter(_is_note_mark, body.iter("{*}ref")):
        trees.set_apart(mark, " ")
    trees.move_to_end(body, "note")
    space_words(body)
    for element in body.iter(*trees.tags(_SPACED)):
        element.text = " " + (element.text or "")
    for line in body.iter("{*}l"):
        line.text, line.tail = prose.LINE + (line.text or ""), " " + (line.tail or "")
    for block in body.iter(*trees.tags(_BLOCKS)):
        trees.set_apart(block, prose.BLOCK)
    return prose.tidied(_unbroken(trees.text_of(body)))


def _is_note_mark(ref: Element) -> bool:
    return ref.get("target", "").startswith("#") and bool(re.fullmatch(r"\W*\d*\W*", trees.text_of(ref)))


def _author(header: Element) -> str | None:
    names = []
    for author in header.iterfind(".//{*}titleStmt/{*}author"):
        trees.drop(author, "idno date note affiliation")
        parts = filter(None, (trees.first_text(author, name) for name in ("forename", "nameLink", "surname")))
        names.append(" ".join(parts) or " ".join(author.itertext()))
    return "; ".join(name.strip() for name in names)


def _date(header: Element) -> str | None:
    found = (date.get("when") or trees.text_of(date).strip() for path in _DATES for date in header.iterfind(path))
    return next(filter(None, found), None)


def works(root: Element) -> Iterator[prose.Work]:
    for work in root.iter(*trees.tags("TEI TEI.2")):
        header, fields = work.find("{*}teiHeader"), {}
        if header is not None:
            fields = prose.described(trees.first_text(header, "title"), _author(header), _date(header))
        # A text that is quoted inside another has a body too, as may an edition's header.
        found = work.iterfind("{*}text//{*}body")
        bodies = [body for body in found if next(body.iterancestors("{*}body"), None) is None]
        texts = map(_text, bodies or work.findall("{*}text") or work.findall("{*}sourceDoc"))
        yield prose.Work("\n\n".join(texts), fields, trees.attribute(work, "id"))
