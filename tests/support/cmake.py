"""The pinned CMake, Ninja and pkgconf, for tests declared with `cmake = True`."""

import os
import subprocess
from pathlib import Path

_BIN = Path(os.environ["CKB_TEST_CMAKE"])


def _run(program, *args, check=True, env=None):
    command = [_BIN / program, *args]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    assert result.returncode == 0 or not check, result.stdout[-4000:] + result.stderr[-4000:]
    return result


def configure(source, build, *, check=True, env=None, **variables):
    variables["CMAKE_MAKE_PROGRAM"] = _BIN / "ninja"
    definitions = (f"-D{name}={value}" for name, value in variables.items())
    return _run("cmake", "-GNinja", "-S", source, "-B", build, *definitions, check=check, env=env)


def build(folder, *targets, jobs=1):
    """Bazel reserves one core for a test."""
    _run("ninja", "-C", folder, f"-j{jobs}", *targets)


def pkg_config(folder, *args):
    return _run("pkgconf", *args, env={"PKG_CONFIG_PATH": str(folder)}).stdout
