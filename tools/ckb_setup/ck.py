"""The pinned Composable Kernel tree, which AMD publishes inside the amd-aiter wheel."""

from pathlib import Path

from ckb_setup import pins, pypi
from ckb_setup.cache import Component


def _fill(folder: Path, scratch: Path) -> None:
    tree = pypi.extract(pins.CK_WHEEL, pins.CK_WHEEL_SHA256, pins.CK_FOLDER_IN_WHEEL, scratch)
    tree.replace(folder)


CK = Component("ck", (pins.CK_WHEEL, pins.CK_WHEEL_SHA256), _fill)
