"""Programs that only ckb's own checks need."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ckb_setup import conda, pins, pypi
from ckb_setup.cache import Component
from ckb_setup.process import SetupError
from ckb_setup.python import PYTHON, TEST_PACKAGES


def _fill_linters(folder: Path, scratch: Path) -> None:
    conda.install(pins.LINTERS, folder)
    pypi.install(pins.LINT_PACKAGES, folder / "site-packages", *pypi.FOR_ACTION_PYTHON)


LINTERS = Component("linters", pins.LINTERS + pins.LINT_PACKAGES, _fill_linters)
CMAKE = Component("cmake", pins.CMAKE, lambda folder, _: conda.install(pins.CMAKE, folder))

_PROGRAMS = {
    "buildifier": "bin/buildifier",
    "clang-format": "bin/clang-format",
    "ruff": "site-packages/bin/ruff",
}
_MODULES = {"mypy": (LINTERS, "site-packages"), "pytest": (TEST_PACKAGES, ".")}


def run_tool(arguments: Sequence[str]) -> None:
    """Replace this process with the tool that the first argument names."""
    if not arguments or arguments[0] not in _PROGRAMS | _MODULES:
        sys.exit(f"usage: tools/dev {{{','.join(sorted(_PROGRAMS | _MODULES))}}} [ARGUMENT]...")
    try:
        command = _command(arguments[0])
    except SetupError as error:
        sys.exit(f"ckb: set-up failed: {error}")
    os.execv(command[0], [*command, *arguments[1:]])


def _command(tool: str) -> list[str]:
    if tool in _PROGRAMS:
        return [str(LINTERS.install() / _PROGRAMS[tool])]
    component, subfolder = _MODULES[tool]
    # Not PYTHONPATH, which would reach the other Pythons that tests start.
    start = (
        f"import runpy, sys; sys.path.append({str(component.install() / subfolder)!r}); "
        f"runpy.run_module({tool!r}, run_name='__main__', alter_sys=True)"
    )
    return [str(PYTHON.install() / "bin/python3"), "-IB", "-c", start]
