"""The choices that queries offer, kept apart so that naming them loads nothing."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from lexspace.text.documents import Markup, Unit
from lexspace.text.readers import registry

if TYPE_CHECKING:
    Layout = str
else:
    Layout = Literal[registry.CHOICES]

# Names of fields, with commas between them or as a list.
Names = str | list[str] | None
Weighting = Literal["tf", "binary", "tfidf", "sif"]
Association = Literal["logdice", "pmi", "log-likelihood"]
NgramOrder = Literal["count", "score"]
SenseMethod = Literal["vectors", "pb1", "pb2", "pb3", "sc1", "sc2", "sc3"]
# What `query density` and `--context` need of a space.
OPERATORS = "operators"


class SenseChoice(NamedTuple):
    """What shapes a word's senses, and so what `bank#2` means."""

    k: int | None = None
    method: SenseMethod | None = None
    max_contexts: int | None = None

    @staticmethod
    def of(options: Mapping[str, Any]) -> "SenseChoice":
        return SenseChoice(*map(options.get, SenseChoice._fields))


class Scope(NamedTuple):
    """The space that answers, the documents that it answers from, and how senses are found there."""

    space: str | None = None
    corpus: str | None = None
    where: str | None = None
    senses: SenseChoice = SenseChoice()

    def whole(self) -> "Scope":
        return Scope(self.space)


class RecordOptions(TypedDict, total=False):
    field: Names
    id: str | None
    meta: Names
    markup: Markup | None


class TextFileOptions(TypedDict, total=False):
    """What decides a file's text."""

    encoding: str | None
    layout: Layout | None
    field: Names
    markup: Markup | None
    records: str | None
    no_header: bool


class FileOptions(TextFileOptions, RecordOptions, total=False):
    unit: Unit | None


class SenseOptions(TypedDict, total=False):
    k: int | None
    method: SenseMethod | None
    max_contexts: int | None


class PatternOptions(SenseOptions, total=False):
    """Where a pattern is looked for."""

    space: str | None
    corpus: str | None
    where: str | None


class LineOptions(PatternOptions, total=False):
    left: int | None
    right: int | None
    show: Names


class TagOptions(PatternOptions, TextFileOptions, total=False):
    pass
