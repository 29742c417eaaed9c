"""What a reader is given, and what it provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from lexspace.text import source
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.omissions import Omissions
from lexspace.text.words.rule import TokenRule


@dataclass
class Content:
    """A file's decompressed bytes, to be taken once: as they are, or through `text`."""

    chunks: Iterator[bytes]
    options: ReadingOptions
    rule: TokenRule
    omitted: Omissions = field(default_factory=Omissions)
    # Applies a function to items in order, perhaps on several threads.
    mapper: Callable[..., Iterator[Any]] = map

    @cached_property
    def _decoded(self) -> Iterator[str]:
        return source.decode(self.chunks, self.options.encoding)

    @cached_property
    def head(self) -> str:
        """The first piece of the text."""
        return next(filter(None, self._decoded), "")

    def text(self) -> Iterator[str]:
        return chain([self.head], self._decoded)


@dataclass(frozen=True)
class Reader:
    read: Callable[[Content], Iterator[Document]]
    # Whether a file whose name says nothing is in this layout.
    recognises: Callable[[Content], bool] = lambda content: False
    # The options that it obeys, of those that not every reader does.
    takes: tuple[str, ...] = ()
    # Whether it reads text, so that bytes which are not text can be refused before it begins.
    reads_text: bool = True
