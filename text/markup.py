"""Records whose text is HTML."""

import re
from collections.abc import Iterator

from lexspace.text.documents import Document, Markup
from lexspace.text.omissions import Omissions

_HTML = re.compile(r"<br ?/?>|</(?:p|a|div|span|b|i|em|strong|li)>|<p>|&(?:amp|lt|gt|quot|nbsp|#\d+|#x\w+);", re.I)
# Any large collection has a few records with HTML in them, and any long text a stray entity.
_LEAST_SHARE, _MOST_APART = 0.01, 2_000


def heeding(documents: Iterator[Document], markup: Markup | None, omitted: Omissions) -> Iterator[Document]:
    """Without their markup, if that is asked for. If nothing is, HTML stays and is reported."""
    if markup == "html":
        from lexspace.text.readers.html import plain_text

        yield from (document._replace(text=plain_text(str(document.text))) for document in documents)
        return
    seen = marked = 0
    for document in documents:
        text, seen = document.text, seen + 1
        if type(text) is str and ("<" in text or "&" in text):
            marked += len(_HTML.findall(text)) * _MOST_APART >= len(text)
        yield document
    if markup is None and marked > _LEAST_SHARE * seen:
        omitted.add_doubt(
            f"{marked:,} of its {seen:,} texts hold HTML, which is counted as words; "
            "--markup html leaves it out, and --markup none keeps it"
        )
