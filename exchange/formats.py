"""The vector file formats, as far as reading and writing share them."""

from typing import Literal

import numpy as np

VectorFormat = Literal[
    "word2vec",
    "word2vec-binary",
    "glove",
    "sspace-text",
    "sspace-binary",
    "sspace-sparse-text",
    "sspace-sparse-binary",
]
ExportFormat = Literal[VectorFormat, "index-vectors"]

SSPACE_MAGIC: dict[VectorFormat, bytes] = {
    "sspace-text": b"\0s\x000",
    "sspace-binary": b"\0s\x001",
    "sspace-sparse-text": b"\0s\x002",
    "sspace-sparse-binary": b"\0s\x003",
}
SPARSE_ENTRY = np.dtype([("dimension", ">i4"), ("value", ">f8")])
