"""A document as readers give it, and the options that say how a file is read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

    from lexspace.numeric.arrays import Array

Unit = Literal["file", "line", "paragraph"]
Markup = Literal["html", "none"]
Fields = Mapping[str, Any]


class Parse(NamedTuple):
    """Whole sentences of a dependency parse, with one item a word. `lemma` and `relation` index the two lists."""

    lemma: Array
    # How many words further on the head stands; `NO_HEAD` for a root.
    head: Array
    relation: Array
    # The mark of the word that the text has for it.
    form: Array
    lemmas: pa.Array
    relations: list[str]


NO_HEAD = -(2**31)


def form_marks(hashes: Array) -> Array:
    """What ties a parsed word to the word of the text, from the hash of that one's spelling. 0 is for none."""
    marks: Array = hashes.astype("int32") | 1
    return marks


class Document(NamedTuple):
    """A long text comes in pieces, with its parse among them, and must be used up before the next document."""

    number: int
    text: str | Iterable[str | Parse]
    id: str | None = None
    fields: Fields = MappingProxyType({})


class ReadingOptions(NamedTuple):
    """How a file is read and where it goes. A folder's are the defaults for new files under it."""

    corpus: str = "default"
    unit: Unit = "file"
    encoding: str = "utf-8"
    field: str | None = None
    layout: str = "auto"
    corpus_per_folder: bool = False
    id: str | None = None
    meta: str | None = None
    metadata: str | None = None
    name_fields: str | None = None
    records: str | None = None
    markup: Markup | None = None
    no_header: bool | None = None
