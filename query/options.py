"""The choices that queries offer, kept apart so that naming them loads nothing."""

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from lexspace.store.files import Layout, Unit

FilePath = str | os.PathLike[str]

Weighting = Literal["tf", "binary", "tfidf", "sif"]
Association = Literal["logdice", "pmi", "log-likelihood"]
SenseMethod = Literal["vectors", "pb1", "pb2", "pb3", "sc1", "sc2", "sc3"]
# The kinds that answer `query density`, in the order in which one is chosen.
OPERATOR_KINDS = ("density", "cdt")


class Scope(NamedTuple):
    space: str | None
    corpus: str | None


class FileOptions(TypedDict, total=False):
    unit: Unit | None
    encoding: str | None
    field: str | None
    layout: Layout | None


class SenseOptions(TypedDict, total=False):
    k: int | None
    method: SenseMethod | None
    max_contexts: int | None


def require_known(options: Mapping[str, object], declared: type) -> None:
    """Refuse a misspelt keyword as Python itself would."""
    for name in sorted(options.keys() - declared.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {name!r}")
