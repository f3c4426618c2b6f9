"""Describe, validate and build AMD Composable Kernel convolutions.

Each name here is imported on first use, so that `import ckb` and `ckb --help` are quick.
"""

import importlib
import sys
from typing import TYPE_CHECKING

from ckb.version import __version__ as __version__

if sys.version_info < (3, 11):  # noqa: UP036
    raise ImportError("ckb's Python API needs Python 3.11 or newer. The `ckb` command needs 3.9.")

if TYPE_CHECKING:
    from ckb.catalog import (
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
    from ckb.diagnostics import CatalogError, CkbError
    from ckb.kinds import Registry
    from ckb.library import Filter, Library, filter_instances, read_library
    from ckb.library import filter_instances as select
    from ckb.manifest import Diff, Manifest, diff_manifests, read_manifest
    from ckb.model import (
        Algorithm,
        Condition,
        DataType,
        Direction,
        Elementwise,
        FactorySlot,
        Instance,
        Policy,
        Specialization,
    )
    from ckb.model import Elementwise as Operation
    from ckb.model.arch import Arch
    from ckb.operators import PINNED
    from ckb.operators.convolution.layout import Layout
    from ckb.operators.convolution.signature import Signature, Tensor
    from ckb.pipeline import Pair, count_usable, generate, pairs
    from ckb.problems import Coverage, cover, read_problems
    from ckb.report import render_report
    from ckb.tuning import fastest, read_tuning
    from ckb.validate import Violation, check

__all__ = [
    "PINNED",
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
    "Elementwise",
    "FactorySlot",
    "Filter",
    "Instance",
    "Layout",
    "Library",
    "Manifest",
    "Operation",
    "Pair",
    "Policy",
    "Registry",
    "Signature",
    "Specialization",
    "Tensor",
    "Violation",
    "check",
    "count_usable",
    "cover",
    "diff_manifests",
    "dump",
    "fastest",
    "filter_instances",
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
    "read_tuning",
    "render_report",
    "select",
    "validated",
    "vary",
]

from ckb import _moved

_moved.install()

# Lightest first: a name comes from the first of these that has it.
_MODULES = (
    "diagnostics",
    "model",
    "model.arch",
    "kinds",
    "operators",
    "operators.convolution.signature",
    "validate",
    "describe",
    "catalog",
    "library",
    "pipeline",
    "problems",
    "tuning",
    "manifest",
    "report",
)

if not TYPE_CHECKING:  # Or type checkers would take any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in __all__ or name in _moved.NAMES[__name__]:
            return _moved.attribute(__name__, name)
        modules = (importlib.import_module(f"{__name__}.{each}") for each in _MODULES)
        globals()[name] = next(vars(each)[name] for each in modules if name in vars(each))
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
