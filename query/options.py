"""The choices that queries offer, kept apart so that naming them loads nothing."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Literal, NamedTuple, TypedDict, TypeVar, cast

from lexspace.signatures import parameters_of
from lexspace.store.files import Layout, Unit

F = TypeVar("F", bound=Callable[..., object])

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


def strict(method: F) -> F:
    """Make a method with `**options: Unpack[...]` refuse a misspelt keyword, as Python itself would."""
    known = {parameter.name for parameter in parameters_of(method)}

    @wraps(method)
    def checked(*arguments: object, **keywords: object) -> object:
        if unknown := keywords.keys() - known:
            raise TypeError(f"{method.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return method(*arguments, **keywords)

    return cast(F, checked)
