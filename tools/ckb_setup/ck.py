"""The pinned Composable Kernel tree, which AMD publishes inside the amd-aiter wheel."""

import zipfile
from pathlib import Path

from ckb_setup import pins, pypi
from ckb_setup.cache import Component


def _fill(folder: Path, scratch: Path) -> None:
    with zipfile.ZipFile(pypi.download(pins.CK_WHEEL, pins.CK_WHEEL_SHA256, scratch)) as wheel:
        members = [name for name in wheel.namelist() if name.startswith(pins.CK_FOLDER_IN_WHEEL)]
        wheel.extractall(scratch, members)
    (scratch / pins.CK_FOLDER_IN_WHEEL).replace(folder)


CK = Component("ck", (pins.CK_WHEEL, pins.CK_WHEEL_SHA256), _fill)
