"""Bazel from conda-forge, and the command line that starts it."""

import os
import shlex
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ckb_setup import conda, offline_modules, pins
from ckb_setup.cache import Component, cache_dir

_DISK_CACHE_LIMIT = "20G"
_TEN_YEARS = 10 * 365 * 24 * 3600


def command_line(arguments: Sequence[str]) -> list[str]:
    """Install the Bazel that the current workspace asks for, and return how to run it."""
    specs = (f"bazel =={_wanted_version()}", pins.JDK)
    prefix = Component("bazel", specs, partial(_fill, specs)).install()
    binary = str(prefix / "bin/bazel-real")
    if list(arguments) == ["--version"]:
        return [binary, *arguments]
    # Our defaults come first, and they import these two, so that the user's settings win.
    return [binary, "--noworkspace_rc", "--nohome_rc", f"--bazelrc={_rc_file(prefix)}", *arguments]


def _wanted_version() -> str:
    if setting := os.environ.get("USE_BAZEL_VERSION"):
        return setting
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / ".bazelversion").is_file():
            return (folder / ".bazelversion").read_text(encoding="utf-8-sig").strip()
    return pins.BAZEL_VERSION


def _install_base(prefix: Path) -> Path:
    return next(prefix.glob("share/bazel/install/*/A-server.jar")).parent


def _fill(specs: tuple[str, ...], folder: Path, scratch: Path) -> None:
    conda.install(specs, folder)
    # Bazel takes a file of its own with a timestamp in the past for a corrupt one.
    future = time.time() + _TEN_YEARS
    for path in _install_base(folder).rglob("*"):
        os.utime(path, (future, future))
    offline_modules.write(_install_base(folder), folder / "modules")


def _rc_file(prefix: Path) -> Path:
    lines = (
        ("startup", f"--install_base={_install_base(prefix)}"),
        ("startup", f"--server_javabase={prefix / 'lib/jvm'}"),
        ("startup", f"--output_user_root={cache_dir() / 'bazel'}"),
        ("common", f"--disk_cache={cache_dir() / 'disk'}"),
        ("common", f"--experimental_disk_cache_gc_max_size={_DISK_CACHE_LIMIT}"),
        *(("common", option) for option in offline_modules.options(prefix / "modules")),
        ("try-import", "%workspace%/.bazelrc"),
        ("try-import", str(Path.home() / ".bazelrc")),
    )
    text = "".join(f"{shlex.join(line)}\n" for line in lines)
    path = prefix / "bazelrc"
    if not path.exists() or path.read_text() != text:
        staged = path.with_suffix(f".{os.getpid()}")
        staged.write_text(text)
        staged.replace(path)
    return path
