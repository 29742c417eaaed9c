"""What the readers of running text share: its blocks, its fields, and how it is cut into documents."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from lexspace import limits
from lexspace.text.documents import Document
from lexspace.text.readers import plain
from lexspace.text.readers.base import Content

# Readers put these where markup ends a line or a block. All other white space is only for the markup's own layout.
LINE, BLOCK = "\u2028", "\u2029"

_PLACEHOLDERS = ("Unknown Title", "Unknown Author", "Unknown", "Untitled", "-")
_DAY = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")


class Work(NamedTuple):
    """A whole text, before `--unit` cuts it."""

    text: str | Iterable[str]
    fields: Mapping[str, Any]
    id: str | None = None


def tidied(marked: str) -> str:
    """With single spaces, a line end for `LINE`, and a blank line between blocks."""
    # Python splits bytes at ASCII white space alone.
    text = b" ".join(marked.encode().split()).decode()
    blocks = ("\n".join(line.strip(" ") for line in block.split(LINE)).strip() for block in text.split(BLOCK))
    return "\n\n".join(filter(None, blocks))


def _moment(text: str) -> date | int | str | None:
    if day := _DAY.match(text):
        with suppress(ValueError):
            return date(*map(int, day.groups()))
    if re.fullmatch("[0-9]{4}", text):
        return int(text)
    return text if re.search("[0-9]{4}", text) else None


def described(title: str | None = None, author: str | None = None, date: str | None = None) -> dict[str, Any]:
    """The fields that are known. A date that is only a year is a number, and one with no year is none."""
    given = {"title": title, "author": author, "date": date}
    texts = {name: " ".join(text.replace("\0", "").split()) for name, text in given.items() if text}
    texts = {
        name: text
        for name, text in texts.items()
        if 0 < len(text) <= limits.FIELD_CHARACTERS and text not in _PLACEHOLDERS
    }
    values = {name: _moment(text) if name == "date" else text for name, text in texts.items()}
    return {name: value for name, value in values.items() if value is not None}


def documents(works: Iterable[Work], content: Content) -> Iterator[Document]:
    number = 0
    for text, fields, name in works:
        for part in plain.cut([text] if isinstance(text, str) else text, content):
            number += 1
            own = name if name is None or content.options.unit == "file" else f"{name}#{part.number}"
            yield Document(number, part.text, own, fields)
    if not number and content.opening.strip():
        content.omitted.add_doubt("it has no text outside its markup")
