"""Finding any pip on the host. It only has to fetch the pinned one."""

from __future__ import annotations

import importlib.util
import shutil
import sys
import sysconfig
from pathlib import Path

from ckb_setup import debian
from ckb_setup.process import SetupError
from ckb_setup.toolchain import version_numbers

# Where Debian, Ubuntu, Fedora and RHEL keep the wheel that `python3 -m venv` installs.
SHARED_FOLDER = Path("/usr/share")
_REMEDY = (
    "Install python3-pip with the system's package manager, or use a Python that has pip or "
    "ensurepip. With no root, download pip's wheel and name it in PYTHONPATH."
)


def command(scratch: Path) -> tuple[str | Path, ...]:
    """How to run it. As a last resort, apt fetches the distribution's wheel into `scratch`."""
    if importlib.util.find_spec("pip"):
        return sys.executable, "-m", "pip"
    bundled = Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl")
    if wheels := list(bundled) or _distribution_wheels(SHARED_FOLDER):
        return _newest(wheels)
    if program := shutil.which("pip3") or shutil.which("pip"):
        return (program,)
    try:
        debian.unpack(["python3-pip-whl"], scratch / "root", scratch, suite=None)
    except SetupError as error:
        raise SetupError(f"{sys.executable} has no pip, and none was found.", _REMEDY) from error
    return _newest(_distribution_wheels(scratch / "root/usr/share"))


def _distribution_wheels(shared: Path) -> list[Path]:
    return list(shared.glob("python*-wheels/pip-*.whl"))


def _newest(wheels: list[Path]) -> tuple[str | Path, ...]:
    return sys.executable, max(wheels, key=lambda wheel: version_numbers(wheel.name)) / "pip"
