"""TEI: the body of each text as its editor would have it read, with fields from the header."""

import re
from collections.abc import Iterator

from lexspace.text.readers import prose, trees
from lexspace.text.readers.trees import Element

ROOTS = ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2")

_BLOCKS = (
    "ab address addrLine argument bibl byline castItem cell closer dateline div div1 div2 div3 div4 entry epigraph "
    "figure head item label lg list opener p postscript roleDesc row salute signed sp speaker stage trailer u"
)
_UNREAD = "del fw figDesc desc index surplus rt binaryObject facsimile"
_PREFERRED = ("corr", "reg", "expan", "lem")
_BREAKS = "lb pb cb milestone"
_OPEN_END = re.compile(r"[-\u2010\u00ad¬]?\s*\Z")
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
    for choice in body.iter(*trees.tags("choice app")):
        chosen = min(choice, key=lambda reading: trees.name_of(reading) not in _PREFERRED, default=None)
        rejected += [reading for reading in choice if reading is not chosen]
        choice.text = None
        for reading in choice:
            reading.tail = None
    trees.drop_each(body, rejected)


def _mark_breaks(body: Element) -> None:
    for element in body.iter(*trees.tags(_BREAKS)):
        if element.get("break") != "no":
            # A page may end inside a word, and white space beside it shows when it does not.
            element.text = prose.LINE if trees.name_of(element) == "lb" else None
            continue
        element.tail, before = (element.tail or "").lstrip(), element.getprevious()
        if before is None:
            element.getparent().text = _OPEN_END.sub("", element.getparent().text or "", 1)
        else:
            before.tail = _OPEN_END.sub("", before.tail or "", 1)


def _text(body: Element) -> str:
    trees.drop(body, _UNREAD)
    _choose_readings(body)
    _mark_breaks(body)
    for mark in filter(_is_note_mark, body.iter("{*}ref")):
        trees.set_apart(mark, " ")
    trees.move_to_end(body, "note")
    words = list(body.iter("{*}w"))
    # Some tagged texts spell out their spaces, and in others each word is only an element.
    if not any((word.text or "").endswith(" ") or word.tail for word in words):
        for word in words:
            word.text = " " + (word.text or "")
    for element in body.iter(*trees.tags("s space gap")):
        trees.set_apart(element, " ")
    for line in body.iter("{*}l"):
        line.text, line.tail = prose.LINE + (line.text or ""), " " + (line.tail or "")
    for block in body.iter(*trees.tags(_BLOCKS)):
        trees.set_apart(block, prose.BLOCK)
    return prose.tidied(trees.text_of(body))


def _is_note_mark(ref: Element) -> bool:
    return ref.get("target", "").startswith("#") and bool(re.fullmatch(r"\W*\d*\W*", trees.text_of(ref)))


def _author(header: Element) -> str | None:
    names = []
    for author in header.iterfind(".//{*}titleStmt/{*}author"):
        trees.drop(author, "idno date note affiliation")
        parts = filter(None, (trees.first_text(author, name) for name in ("forename", "surname")))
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
