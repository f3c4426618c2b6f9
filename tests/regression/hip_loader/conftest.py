import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import toolchain

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.unpack_archive("kernels/ckb-gfx942.tar.gz", folder, filter="data")
    return folder / "ckb-gfx942"


@pytest.fixture(scope="session")
def build(package):
    """Builds one of programs/, and links nothing that it is not told to."""

    def build(source, output, *flags):
        output.parent.mkdir(parents=True, exist_ok=True)
        toolchain.llvm(
            *("clang++", *toolchain.HERMETIC_FLAGS, "-std=c++20", f"-I{package}/include"),
            *(PROGRAMS / source, *flags, "-ldl", "-pthread", "-o", output),
        )
        return output

    return build


@pytest.fixture(scope="session")
def mock(build):
    """Puts a mock runtime at a path."""

    def mock(path, name, soname=None):
        hip = ("-D__HIP_PLATFORM_AMD__", f"-isystem{toolchain.ROCM}/hip/include")
        shared = ("-shared", "-fPIC", f"-Wl,-soname,{soname or path.name}")
        return build("mock_runtime.cpp", path, f'-DNAME="{name}"', *hip, *shared)

    return mock


@pytest.fixture(scope="session")
def run():
    """Runs a command with only the given variables, and returns its status and all its text."""

    def run(*command, **variables):
        environment = {name: str(value) for name, value in variables.items()}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    return run
