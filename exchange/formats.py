"""The register of vector file formats. A format's module is loaded only when it is needed."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

from lexspace.exchange.entries import Format

FORMATS = {
    "word2vec": "word2vec.TEXT",
    "word2vec-binary": "word2vec.BINARY",
    "glove": "word2vec.GLOVE",
    "sspace-text": "sspace.TEXT",
    "sspace-binary": "sspace.BINARY",
    "sspace-sparse-text": "sspace.SPARSE_TEXT",
    "sspace-sparse-binary": "sspace.SPARSE_BINARY",
}

if TYPE_CHECKING:
    VectorFormat = str
    ExportFormat = str
else:
    VectorFormat, ExportFormat = Literal[*FORMATS], Literal[*FORMATS, "index-vectors"]


def format_named(name: str) -> Format:
    module, _, attribute = FORMATS[name].partition(".")
    found: Format = getattr(import_module(f"lexspace.exchange.{module}"), attribute)
    return found


def name_for(head: bytes) -> str:
    """The format of a file that begins so. Any other is taken for word2vec's text, with a header or without."""
    return next((name for name in FORMATS if format_named(name).recognises(head)), "word2vec")
