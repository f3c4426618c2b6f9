"""C++ targets depend on a library, in a WORKSPACE on Bazel 7.

Its C++ rules are built in, while Bazel 9 has none without a network.
"""

import shutil
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from ckb_setup.rocm import ROCM
from tests.support.workspace import CHECKOUT, Workspace

# The loader alone would say hipErrorSharedObjectInitFailed.
HIP_ANSWERS = ("hipErrorNoDevice", "hipSuccess")


@pytest.fixture(scope="module")
def bazel_7(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    with Workspace.of_released_consumer(folder, USE_BAZEL_VERSION="7.7.1") as workspace:
        (workspace.root / ".bazelrc").write_text("common --noenable_bzlmod\n")
        assert workspace.bazel("info", "release").stdout.startswith("release 7.7.1")
        # Its catalog has the same name and instance, so nothing is compiled twice.
        shutil.copytree(CHECKOUT / "tests/cc_consumer/app", workspace.root / "app")
        yield workspace


def needed_by(program):
    """What it links beside the system's C and C++ libraries."""
    with program.open("rb") as file:
        tags = ELFFile(file).get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        names = {tag.needed.partition(".")[0] for tag in tags}
    return names - {
        "ld-linux-x86-64",
        "libc",
        "libdl",
        "libgcc_s",
        "libm",
        "libpthread",
        "libstdc++",
    }


def test_a_released_program_runs_on_the_toolchains_hip(bazel_7):
    result = bazel_7.bazel("run", "//program:list_instances")
    assert result.stdout.splitlines() == ["fwd2d_f32_reference gfx1101", "hipErrorNoDevice"]
    assert needed_by(bazel_7.root / "bazel-bin/program/list_instances") == {"libamdhip64"}


def test_a_plain_cc_binary_depends_on_a_library_and_finds_hip_when_it_runs(bazel_7):
    runtime = {"CKB_HIP_RUNTIME": str(ROCM.install() / "runtime")}
    runtime["LD_LIBRARY_PATH"] = runtime["CKB_HIP_RUNTIME"]
    bazel_7.bazel("build", "//app")
    program = bazel_7.root / "bazel-bin/app/app"
    name, status = subprocess.check_output(program, env=runtime, text=True).split()
    assert (name, status in HIP_ANSWERS) == ("fwd2d_f32_reference", True)
    assert needed_by(program) == set()


def test_a_cc_test_adds_the_toolchains_hip(bazel_7):
    *_, name, status = bazel_7.bazel("run", "//app:test").stdout.split()
    assert (name, status in HIP_ANSWERS) == ("fwd2d_f32_reference", True)
