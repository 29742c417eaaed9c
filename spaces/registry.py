"""The register of kinds. A kind's module is loaded only when it is needed."""

from importlib import import_module

from lexspace.errors import UsageError
from lexspace.spaces.base import Kind

_KINDS = {
    "semantic": "semantic.kind.Semantic",
    "random": "random.kind.RandomIndexing",
    "density": "density.kind.Density",
    "cdt": "cdt.kind.Cdt",
}
IMPORTED = "imported"


def kind_named(name: str) -> Kind:
    if name == IMPORTED:
        return Kind()
    if name not in _KINDS:
        raise UsageError(f"--kind must be one of {', '.join(_KINDS)}, not {name!r}.")
    module, _, attribute = _KINDS[name].rpartition(".")
    kind: Kind = getattr(import_module(f"lexspace.spaces.{module}"), attribute)()
    return kind
