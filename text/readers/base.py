"""What a reader is given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from lexspace.errors import UsageError
from lexspace.text import source
from lexspace.text.compression import CHUNK_BYTES
from lexspace.text.documents import Document, ReadingOptions
from lexspace.text.omissions import Omissions
from lexspace.text.words.rule import TokenRule

_GLIMPSE_BYTES = 1 << 16


@dataclass
class Content:
    """A file's decompressed bytes, to be taken once: as `chunks`, as `data`, or as text."""

    chunks: Iterator[bytes]
    options: ReadingOptions
    rule: TokenRule
    path: str = ""
    omitted: Omissions = field(default_factory=Omissions)
    # Applies a function to items in order, perhaps on several threads.
    mapper: Callable[..., Iterator[Any]] = map

    def __post_init__(self) -> None:
        first = next(self.chunks, b"")
        self.opening = first[:_GLIMPSE_BYTES]
        # A short file is finished with at once.
        more = list(self.chunks) if len(first) < CHUNK_BYTES else None
        self.is_in_memory = more is not None
        self.chunks = chain([first], self.chunks if more is None else more)

    @cached_property
    def glimpse(self) -> str:
        """The start of the text, good enough to tell its layout even in the wrong encoding."""
        import webencodings

        encoding = webencodings.Encoding(self.options.encoding, source.codec_for(self.options.encoding))
        text: str = webencodings.decode(self.opening, encoding, "replace")[0]
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def data(self) -> bytes:
        return b"".join(self.chunks)

    @cached_property
    def _decoded(self) -> Iterator[str]:
        """Begun, so that what is not text is refused before anything else is done."""
        pieces = source.decode(self.chunks, self.options.encoding, path=self.path)
        return chain([next(filter(None, pieces), "")], pieces)

    def text(self) -> Iterator[str]:
        return self._decoded

    def whole_text(self, declaration: str | None = None) -> str:
        """In the encoding that the `declaration` finds in the file, unless `--encoding` names another than UTF-8."""
        declared = (
            declaration and self.options.encoding == "utf-8" and re.search(declaration, self.opening.decode("latin-1"))
        )
        if declared and not declared[1].lower().startswith("utf"):
            try:
                return "".join(source.decode(self.chunks, source.codec_for(declared[1]).name))
            except UsageError:
                raise source.EncodingError(f"declares the unknown encoding {declared[1]!r}") from None
        return "".join(self.text())


Reader = Callable[[Content], Iterator[Document]]
