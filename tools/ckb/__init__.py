"""Describe, validate and build AMD Composable Kernel convolutions.

Each name here is imported on first use, so that `import ckb` and `ckb --help` are quick.
"""

import importlib
import sys
from typing import TYPE_CHECKING

if sys.version_info < (3, 11):  # noqa: UP036
    raise ImportError("ckb's Python API needs Python 3.11 or newer. The `ckb` command needs 3.9.")

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ckb.api import Pair, count_usable, generate, pairs
    from ckb.catalog import (
        CatalogError,
        dump,
        json_schema,
        load,
        loads,
        make_algorithm,
        make_signature,
        product,
        validated,
        vary,
    )
    from ckb.describe import Description
    from ckb.errors import CkbError
    from ckb.library import Filter, Library, read_library, select
    from ckb.manifest import Diff, Manifest, diff_manifests, read_manifest
    from ckb.model import (
        Algorithm,
        Condition,
        DataType,
        Direction,
        FactorySlot,
        Instance,
        Layout,
        Operation,
        Policy,
        Signature,
        Specialization,
        Tensor,
    )
    from ckb.model.arch import Arch
    from ckb.problems import Coverage, cover, read_problems
    from ckb.report import render_report
    from ckb.validate import Violation, check

__all__ = [
    "Algorithm",
    "Arch",
    "CatalogError",
    "CkbError",
    "Condition",
    "Coverage",
    "DataType",
    "Description",
    "Diff",
    "Direction",
    "FactorySlot",
    "Filter",
    "Instance",
    "Layout",
    "Library",
    "Manifest",
    "Operation",
    "Pair",
    "Policy",
    "Signature",
    "Specialization",
    "Tensor",
    "Violation",
    "check",
    "count_usable",
    "cover",
    "diff_manifests",
    "dump",
    "generate",
    "json_schema",
    "load",
    "loads",
    "make_algorithm",
    "make_signature",
    "pairs",
    "product",
    "read_library",
    "read_manifest",
    "read_problems",
    "render_report",
    "select",
    "validated",
    "vary",
]

# Lightest first: a name comes from the first of these that has it.
_MODULES = (
    "errors",
    "model",
    "model.arch",
    "validate",
    "describe",
    "catalog",
    "library",
    "api",
    "problems",
    "manifest",
    "report",
)

if not TYPE_CHECKING:  # Or type checkers would take any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (importlib.import_module(f"{__name__}.{each}") for each in _MODULES)
        globals()[name] = next(vars(each)[name] for each in modules if name in vars(each))
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
