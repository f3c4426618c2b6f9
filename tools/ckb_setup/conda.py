"""Installing conda-forge packages with py-rattler."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from ckb_setup import pins, pypi
from ckb_setup.cache import Component, cache_dir
from ckb_setup.process import run, say

_RATTLER = Component("rattler", pins.RATTLER, lambda folder, _: pypi.install(pins.RATTLER, folder))

# Conda writes the prefix into some files. A constant keeps them the same on every machine.
_NEUTRAL_PREFIX = Path("/opt/ckb")


def install(specs: Iterable[str], prefix: Path, home: Path = _NEUTRAL_PREFIX) -> None:
    """Install packages with their dependencies. Files that name their own folder get `home`."""
    channel = os.environ.get("CKB_CONDA_CHANNEL", "conda-forge")
    environment = os.environ | {"PYTHONPATH": str(_RATTLER.install())}
    say(f"  fetching from {channel}")
    script = Path(__file__).with_name("conda_solver.py")
    downloads = cache_dir() / "downloads"
    folders = (downloads, prefix, home)
    run(sys.executable, "-P", script, channel, *folders, pins.OLDEST_GLIBC, *specs, env=environment)
