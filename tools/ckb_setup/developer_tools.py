"""Programs that only ckb's own checks need."""

from pathlib import Path

from ckb_setup import conda, pins, pypi
from ckb_setup.cache import Component


def _fill_linters(folder: Path, scratch: Path) -> None:
    conda.install(pins.LINTERS, folder)
    pypi.install(pins.LINT_PACKAGES, folder / "site-packages", *pypi.FOR_ACTION_PYTHON)


LINTERS = Component("linters", pins.LINTERS + pins.LINT_PACKAGES, _fill_linters)
CMAKE = Component("cmake", pins.CMAKE, lambda folder, _: conda.install(pins.CMAKE, folder))
