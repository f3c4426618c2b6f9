"""The kinds of kernel. Each module here that defines `KINDS` adds its own."""

import importlib
import pkgutil
from collections.abc import Mapping

from ckb.errors import CkbError
from ckb.kinds.base.interfaces import interface_header, interface_type, signature_from_interface
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.native import signature_literal
from ckb.kinds.base.tiling import tiling
from ckb.model import Algorithm, Direction, Instance, Signature, Specialization
from ckb.model.cpp import CppType

__all__ = [
    "ALGORITHMS",
    "KINDS",
    "Cost",
    "Kind",
    "find_kind",
    "from_cpp",
    "interface_header",
    "interface_type",
    "kind_of",
    "signature_from_interface",
    "signature_literal",
    "tiling",
]

KINDS: tuple[Kind, ...] = tuple(
    kind
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for kind in getattr(importlib.import_module(module.name), "KINDS", ())
)
ALGORITHMS: Mapping[str, type[Algorithm]] = {kind.name: kind.algorithm for kind in KINDS}

_BY_TAG = {(kind.direction, kind.name): kind for kind in KINDS}
_BY_OP = {kind.template.unqualified: kind for kind in KINDS if not kind.native}


def find_kind(direction: Direction, name: str) -> Kind | None:
    """The kind that a tag stands for in a direction, if there is one."""
    return _BY_TAG.get((direction, name))


def kind_of(instance: Instance) -> Kind:
    """The kind that the instance's direction and algorithm pick."""
    direction, name = instance.signature.direction, instance.algorithm.kind
    kind = find_kind(direction, name)
    if kind is None:
        raise CkbError(f"instance {instance.name}: there is no {name} kind for {direction}.")
    return kind


def from_cpp(node: CppType) -> tuple[Signature, Algorithm, Specialization]:
    """Read one of CK's device ops. Trailing arguments that CK defaults may be left out."""
    if node.unqualified not in _BY_OP:
        raise CkbError(f"{node.name} is not an op that ckb has a kind for.")
    kind = _BY_OP[node.unqualified]
    return kind.template.read(kind.direction, node, kind.algorithm)
