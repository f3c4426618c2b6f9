"""The starter's split packages, installed as a user would, away from the checkout."""

import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from ckb.cli import main
from tests.support import cmake, debian_packages, emulated, hip_runtimes, toolchain
from tests.support.split_packages import ARCHS, install


@pytest.fixture
def pip(tmp_path):
    """Runs pip in a fresh venv, and returns the folder of the host wheel."""
    venv = tmp_path / "a venv"
    environment = {name: os.environ[name] for name in os.environ if name != "PYTHONPATH"}
    subprocess.run(["python3", "-m", "venv", venv], check=True, env=environment)

    def pip(*arguments):
        sources = {
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": Path("kernels/wheels").absolute().as_uri(),
        }
        command = [venv / "bin/python", "-m", "pip", *arguments]
        subprocess.run(command, check=True, cwd=tmp_path, env=environment | sources)
        return next(venv.glob("lib/*/site-packages/ckb_kernels"))

    return pip


def assert_right_on_every_arch(package):
    result = CliRunner().invoke(main, ["verify", str(package)])
    assert result.exit_code == 0, result.output
    assert f"15 of 15 instances passed on emulated {', '.join(sorted(ARCHS))}." in result.output


def test_the_tars_compute_rightly_on_every_arch():
    assert_right_on_every_arch("kernels/kpack/ckb_generic.tar.gz")


def test_the_wheels_compute_rightly_on_every_arch(pip):
    assert_right_on_every_arch(pip("install", "ckb-kernels[device-all]"))


def test_an_extra_adds_one_arch_and_removing_its_wheel_takes_it_away(pip):
    package = pip("install", "ckb-kernels[device-gfx1030]")
    assert [path.name for path in package.glob(".kpack/*")] == ["ckb_gfx1030.kpack"]
    assert emulated.run("gfx1030", package / "bin/ckb-self-test").status == 0

    pip("uninstall", "--yes", "ckb-kernels-device-gfx1030")
    run = emulated.run("gfx1030", package / "bin/ckb-self-test")
    assert run.status == 77
    assert "wheel ckb-kernels-device-gfx1030" in run.stderr


def test_cmake_links_it_and_only_an_installed_arch_is_offered_instances(tmp_path):
    package, build = install(tmp_path, "gfx942"), tmp_path / "build"
    cmake.configure(
        Path(__file__).parent,
        build,
        CMAKE_PREFIX_PATH=package,
        CMAKE_CXX_COMPILER=toolchain.ROCM / "llvm/bin/clang++",
        CMAKE_CXX_FLAGS=" ".join(map(str, toolchain.HERMETIC_FLAGS)),
        CMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined",
        ckb_HIP_RUNTIME=toolchain.HIP_RUNTIME,
    )
    cmake.build(build)
    runs = [emulated.run(arch, build / "main") for arch in ("gfx942", "gfx90a")]
    assert [(run.status, len(run.stdout.split())) for run in runs] == [(0, 2), (0, 0)]


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize("archs", [(), ARCHS])
def test_a_real_hip_that_cannot_read_kpack_is_given_no_marker(version, archs, tmp_path):
    """With no GPU it loads no kernel, but it logs a wrapper that it does not know."""
    launcher = debian_packages.launcher(hip_runtimes.system_with(version))
    command = [*launcher, install(tmp_path, *archs) / "bin/ckb-self-test"]
    environment = {"HIP_VISIBLE_DEVICES": "-1", "AMD_LOG_LEVEL": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 77, result.stderr
    assert "no AMD GPU is available: HIP reports hipError" in result.stderr
    assert "Cannot Register fat binary" not in result.stderr
