"""Where a word stands in the stored text, and the text around it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lexspace.numeric.arrays import Array
from lexspace.query.results import Citation
from lexspace.store import passages
from lexspace.store.passages import Tokens
from lexspace.store.session import Session
from lexspace.store.settings import TokenRule
from lexspace.text import tokeniser


class Occurrences(NamedTuple):
    """Each is token `place` of passage `number` of `file`. Its window is centred on it, with 0 outside its document."""

    file: Array
    number: Array
    place: Array
    windows: Array

    def take(self, chosen: Array | slice) -> "Occurrences":
        return Occurrences(*(part[chosen] for part in self))

    @staticmethod
    def join(parts: "Iterable[Occurrences]") -> "Occurrences":
        return Occurrences(*map(np.concatenate, zip(*parts, strict=True)))


def windows_at(ids: Array, document_offsets: Array, positions: Array, offsets: Array) -> Array:
    """The ids at these offsets from each position, and 0 outside its document."""
    documents = np.searchsorted(document_offsets, positions, "right")
    places = positions[:, None] + offsets
    inside = (places >= document_offsets[documents - 1, None]) & (places < document_offsets[documents, None])
    return np.asarray(ids.take(places, mode="clip") * inside)


def document_offsets(tokens: Tokens) -> Array:
    return np.append(tokens.offsets[tokens.document_starts()], len(tokens.ids))


def at(tokens: Tokens, positions: Array, reach: int) -> Occurrences:
    rows = np.searchsorted(tokens.offsets, positions, "right") - 1
    windows = windows_at(tokens.ids, document_offsets(tokens), positions, np.arange(-reach, reach + 1))
    return Occurrences(tokens.file[rows], tokens.number[rows], positions - tokens.offsets[rows], windows)


def _opening(text: str, width: int) -> str:
    """The start of a text on one line, cut after a whole word where it has spaces."""
    line = text[: width + 1].replace("\t", " ").replace("\n", " ")
    return (line if len(line) <= width else line.rpartition(" ")[0] or line[:width]).rstrip()


def cite(
    session: Session, found: Occurrences, paths: dict[int, str], rule: TokenRule, width: int
) -> Iterator[Citation]:
    """The text as the file had it, with up to `width` characters on each side and line ends as spaces."""
    texts = passages.read_texts(session, np.repeat(found.file, 3), (found.number[:, None] + [-1, 0, 1]).ravel())
    located: tuple[tuple[int, int], list[tuple[int, int]]] = ((0, 0), [])
    for file, number, place in zip(found.file.tolist(), found.number.tolist(), found.place.tolist(), strict=True):
        document, text = texts.get((file, number), (0, ""))
        if located[0] != (file, number):
            located = (file, number), list(tokeniser.locate(text, rule))
        # The file may have changed since the occurrence was found.
        if place >= len(located[1]):
            continue
        start, stop = located[1][place]
        before, after = (
            other[1] if (other := texts.get((file, number + step))) and other[0] == document else "" for step in (-1, 1)
        )
        left, right = before + text[:start], text[stop:] + after
        yield Citation(
            paths[file],
            document,
            _opening(left[::-1], width)[::-1],
            text[start:stop],
            _opening(right, width),
        )
