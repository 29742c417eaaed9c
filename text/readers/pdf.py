"""PDF: the text of each page, without running heads and page numbers, and with broken words joined."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from lexspace.errors import InputError, counted
from lexspace.text.documents import Document
from lexspace.text.file_types import NotTextError
from lexspace.text.readers import prose
from lexspace.text.readers.base import Content

# PDFium gives this for a hyphen at the end of a line.
_BREAK = "\ufffe"
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++)(?:{_BREAK}|-\n)(\w+)")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page )?#(?: ?(?:/|of) ?#)?[-–— ]*", re.IGNORECASE)
# These scripts break a line anywhere.
_UNSPACED_BREAK = re.compile(
    r"\n(?<=[\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff]\n)(?=[\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff])"
)
# TeX's first fonts set an accent as a character of its own, before its letter.
_LOOSE_ACCENT = re.compile(r"[´`¨ˆ][aeiouıAEIOU]|˜[anoANO]|¸[cC]")
_COMBINING = dict(zip("´`¨ˆ˜¸", "\u0301\u0300\u0308\u0302\u0303\u0327", strict=True))
_MAYBE_RAISED = re.compile(r"\d(?<=[^\s\d].)\d{0,2}(?![\w])")
# Letters that only end a word in Arabic and Hebrew.
_FINAL_FIRST = re.compile(r"[ةىךםןףץ](?<!\w.)\w")
_EDGE_LINES = 2
_LEAST_REPEATS = 3


def _opened(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise NotTextError("is a PDF that is locked with a password") from None
        raise InputError("cannot be read as a PDF: it is damaged or cut short") from None


def _page_text(page: pypdfium2.PdfPage) -> str:
    """Without the numbers of footnotes, which would join the word before them."""
    characters = page.get_textpage()

    def baseline(place: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(characters, raw.FPDFText_GetCharIndexFromTextIndex(characters, place), x, y)
        return y.value

    def unless_raised(number: re.Match[str]) -> str:
        return "" if 1 < baseline(number.start()) - baseline(number.start() - 1) < 10 else number[0]

    return _MAYBE_RAISED.sub(unless_raised, characters.get_text_range())


def _without_margins(pages: list[list[str]]) -> Iterator[list[str]]:
    """A line at the top or the bottom is left out if, but for its digits, a third of the pages have it there."""

    def shape(line: str) -> str:
        return re.sub(r"\d+", "#", line)

    edges = Counter(line for page in pages for line in set(map(shape, page[:_EDGE_LINES] + page[-_EDGE_LINES:])))

    def is_margin(line: str) -> bool:
        least = min(2, len(pages)) if _PAGE_NUMBER.fullmatch(shape(line)) else max(_LEAST_REPEATS, len(pages) / 3)
        return edges[shape(line)] >= least

    for page in pages:
        # On a page that has little else, they are the text.
        for side in (0, -1) * _EDGE_LINES if len(page) > 2 * _EDGE_LINES else ():
            if is_margin(page[side]):
                del page[side]
        yield page


def _mended(text: str) -> str:
    """A hyphen at the end of a line belongs to the word if the rest of the text shows its halves as words."""
    if _BREAK not in text and "-\n" not in text:
        return text
    known = set(re.findall(r"\w+", _BROKEN_WORD.sub(" ", text).lower()))

    def joined(found: re.Match[str]) -> str:
        first, second = found[1], found[2]
        is_cased_apart = (second[0].isupper() and not first.isupper()) or first[-1].isdigit() or second[0].isdigit()
        are_words = first.lower() in known and second.lower() in known and (first + second).lower() not in known
        return f"{first}-{second}" if is_cased_apart or are_words else first + second

    return _BROKEN_WORD.sub(joined, text).replace(_BREAK, "-")


def _composed(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", found[0][1].replace("ı", "i") + _COMBINING[found[0][0]])


def read(content: Content) -> Iterator[Document]:
    pages, scans = [], 0
    with _opened(content.data()) as document:
        stated = document.get_metadata_dict()
        for page in document:
            text = _page_text(page)
            pages.append([line for line in map(str.strip, text.splitlines()) if line])
            scans += not pages[-1] and next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is not None
            page.close()
    if not any(pages):
        raise NotTextError("is a PDF that has only images and no text; run it through OCR")
    if scans:
        content.omitted.add_doubt(f"it has {counted(scans, 'page')} with only images and no text")
    text = "\n\n".join("\n".join(page) for page in _without_margins(pages) if page)
    text = _UNSPACED_BREAK.sub("", _mended(re.sub(rf"[-{_BREAK}](?<=\w.)\n\n", _BREAK, text)))
    text = _LOOSE_ACCENT.sub(_composed, text) if "TeX" in stated["Producer"] + stated["Creator"] else text
    if _FINAL_FIRST.search(text):
        content.omitted.add_doubt(
            "some of its Arabic or Hebrew is stored backwards; use the file that it was made from"
        )
    fields = prose.described(stated["Title"], stated["Author"], stated["CreationDate"])
    return prose.documents([prose.Work(text, fields)], content)
