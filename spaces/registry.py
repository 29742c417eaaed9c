"""The register of kinds. A kind's module is loaded only when it is needed."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from inspect import Parameter
from typing import Annotated, Any

from lexspace.errors import UsageError, flag
from lexspace.spaces.base import Design, Kind
from lexspace.store.spaces import Space
from lexspace.text.words.rule import TokenRule

_KINDS = {
    "semantic": "semantic.kind.Semantic",
    "random": "random.kind.RandomIndexing",
    "density": "density.kind.Density",
    "cdt": "cdt.kind.Cdt",
    "imported": "imported.Imported",
}
DEFAULT_KIND = "semantic"
IMPORTED = "imported"
# Those that `space add` builds.
BUILT_KINDS = tuple(name for name in _KINDS if name != IMPORTED)


@cache
def kind_named(name: str) -> Kind:
    if name not in _KINDS:
        raise UsageError(f"--kind must be one of {', '.join(BUILT_KINDS)}, not {name!r}.")
    module, _, attribute = _KINDS[name].rpartition(".")
    kind: Kind = getattr(import_module(f"lexspace.spaces.{module}"), attribute)()
    return kind


def kind_of(space: Space) -> Kind:
    return kind_named(space.kind)


def design(name: str, options: Mapping[str, Any], rule: TokenRule, spaces: Mapping[str, Space]) -> Design:
    """Fill in a kind's options, and refuse by name any that belong to another."""
    kind = kind_named(name)
    if foreign := options.keys() - {item.name for item in fields(kind.Options)}:
        raise UsageError(f"{flag(min(foreign))} does not apply to a {name} space.")
    made = kind.design(kind.Options(**options), rule, spaces)
    return made._replace(space=replace(made.space, kind=name, shape=kind.shape))


def option_parameters() -> list[Parameter]:
    """Every kind's options as keywords, each with what it means to the kinds that take it."""
    types, meanings = {}, dict[str, list[str]]()
    for name in BUILT_KINDS:
        for item in fields(kind_named(name).Options):
            types[item.name] = item.type
            shown = "" if item.default is None or item.default is False else f" Default: {item.default}."
            meanings.setdefault(item.name, []).append(f"{name}: {item.metadata['help']}{shown}")
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[types[name], " ".join(texts)])
        for name, texts in meanings.items()
    ]
