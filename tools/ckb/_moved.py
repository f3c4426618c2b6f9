"""Keeps the import paths and the names of earlier releases working. ckb itself uses none."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType

_CONV = "ckb.operators.convolution"
_PARTS = "fields kind parameters syntax template"
_KINDS = "dl explicit_gemm large_tensor multi_d reference two_stage wmma xdl xdl_v3"

MODULES = {
    "ckb.api": "ckb.pipeline",
    "ckb.errors": "ckb.diagnostics",
    "ckb.catalog.problems": "ckb.diagnostics",
    "ckb.problems.problem": f"{_CONV}.problem",
    "ckb.kinds.base": "ckb.kinds",
    "ckb.kinds.tile_algorithm": f"{_CONV}.kinds.tile.algorithm",
    **{f"ckb.kinds.base.{x}": f"ckb.kinds.{x}" for x in _PARTS.split()},
    **{f"ckb.kinds.{x}": f"{_CONV}.kinds.{x}" for x in _KINDS.split()},
}

_SIGNATURE = {x: f"{_CONV}.signature:{x}" for x in ("Auxiliary", "Signature", "Tensor")}
_OPERATION = {"Operation": "ckb.model:Elementwise"}
_CHOICES = {"Layout": f"{_CONV}.layout:Layout", **_OPERATION}
_PROBLEM = {"Problem": "ckb.diagnostics:Diagnostic"}
_SELECT = {"select": "ckb.library:filter_instances"}

NAMES = {
    "ckb": _OPERATION | _SELECT,
    "ckb.catalog": _PROBLEM | {x: f"ckb.diagnostics:{x}" for x in ("CatalogError", "Place")},
    "ckb.catalog.problems": _PROBLEM,
    "ckb.kinds": {
        "ALGORITHMS": "ckb.operators:PINNED.algorithms",
        "KINDS": f"{_CONV}:OPERATOR.kinds",
        "find_kind": f"{__name__}:_find_kind",
        "from_cpp": "ckb.operators:PINNED.from_cpp",
        "interface_header": f"{_CONV}.interfaces:interface_header",
        "interface_type": f"{_CONV}.interfaces:interface_type",
        "kind_of": "ckb.operators:kind_of",
        "signature_from_interface": f"{_CONV}.interfaces:signature_from_interface",
        "signature_literal": f"{_CONV}.native:signature_literal",
    },
    "ckb.library": _SELECT,
    "ckb.library.filter": _SELECT,
    "ckb.manifest": {"Outcome": "ckb.manifest:BuildOutcome"},
    "ckb.model": _SIGNATURE | _CHOICES,
    "ckb.model.choices": _CHOICES,
    "ckb.model.signature": _SIGNATURE,
}


def attribute(module: str, name: str) -> object:
    """What a module had under a name that it now lacks, or a submodule that is yet to load."""
    if name in NAMES.get(module, ()):
        return resolve_name(NAMES[module][name])
    is_package = "__path__" in vars(sys.modules[module])
    if is_package and name.isidentifier() and importlib.util.find_spec(f"{module}.{name}"):
        return importlib.import_module(f"{module}.{name}")
    if module in MODULES:
        return getattr(importlib.import_module(MODULES[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _Forwarder(), is_package=True)
        spec = PathFinder.find_spec(name, path) if name in NAMES else None
        if spec and spec.origin:
            spec.loader = _WithOldNames(name, spec.origin)
        return spec


class _Forwarder(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(attribute, module.__name__)


class _WithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _Forwarder().exec_module(module)


def install() -> None:
    """Let `import` find them."""
    sys.meta_path.insert(0, _Finder())


def _find_kind(direction: str, name: str) -> object:
    kinds = resolve_name(f"{_CONV}:OPERATOR.kinds")
    return next((x for x in kinds if (x.direction, x.name) == (direction, name)), None)
