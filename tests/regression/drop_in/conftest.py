import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import cmake, emulated, toolchain


@dataclass
class Package:
    folder: Path

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_text())

    def owners(self, launches, arch):
        """The instances that the launched kernels belong to. Each kernel must be a real one."""
        owner_of = {
            kernel["name"]: instance["name"]
            for instance in self.manifest["instances"]
            for kernel in instance["kernels"]
            if instance["arch"] == arch and not kernel["empty"]
        }
        return {owner_of[launch["kernel"]] for launch in launches}


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The packages, unpacked side by side and then moved, by the names of their folders."""
    unpacked = tmp_path_factory.mktemp("unpacked")
    for archive in os.environ["PACKAGES"].split():
        shutil.unpack_archive(archive, unpacked, filter="data")
    moved = unpacked.rename(unpacked.with_name("moved here"))
    return {folder.name: Package(folder) for folder in moved.iterdir()}


@pytest.fixture(scope="session")
def rocm(tmp_path_factory):
    """The toolchain, laid out as consumers expect an installed ROCm to be."""
    root = tmp_path_factory.mktemp("rocm")
    (root / "lib/cmake/hip").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("hip-config.cmake"), root / "lib/cmake/hip")
    (root / "lib/libamdhip64.so").symlink_to(toolchain.HIP_RUNTIME)
    for name in ("hip", "bitcode"):
        (root / name).symlink_to(toolchain.ROCM / name)
    return root


@pytest.fixture(scope="session")
def configure(rocm, tmp_path_factory):
    """Configures a copy of a project, named from this folder, and returns its build folder."""

    def configure(project, package, **variables):
        source = tmp_path_factory.mktemp(Path(project).name)
        shutil.copytree(Path(__file__).parent / project, source, dirs_exist_ok=True)
        cmake.configure(
            source,
            source / "build",
            env={"ROCM_PATH": str(rocm)},
            CMAKE_PREFIX_PATH=package.folder,
            CMAKE_CXX_COMPILER=toolchain.ROCM / "llvm/bin/clang++",
            CMAKE_CXX_FLAGS=shlex.join(toolchain.HERMETIC_FLAGS),
            **variables,
        )
        return source / "build"

    return configure


@pytest.fixture
def find_package(rocm, tmp_path):
    """Runs CMake on one find_package call."""

    def find_package(package, arguments, **variables):
        lines = ("cmake_minimum_required(VERSION 3.21)", "project(finder NONE)")
        (tmp_path / "CMakeLists.txt").write_text("\n".join([*lines, f"find_package({arguments})"]))
        variables |= {"CMAKE_PREFIX_PATH": package.folder, "ROCM_PATH": rocm}
        return cmake.configure(tmp_path, tmp_path / "build", check=False, **variables)

    return find_package


@pytest.fixture
def run():
    """Runs a program on the emulator, and returns its lines and its launches."""

    def run(program, arch, **variables):
        result = emulated.run(arch, program, **variables)
        assert result.status == 0, result.output
        return result.stdout.splitlines(), result.launches

    return run
