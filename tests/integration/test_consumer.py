"""Other workspaces use ckb: as a module on Bazel 9, and by WORKSPACE on 7.

tests/consumer is as the first release had it. C++ is linked on Bazel 7, whose C++ rules are built
in, since Bazel 9 has none without a network.
"""

import json
import shutil
import subprocess
import tarfile

import pytest
from elftools.elf.elffile import ELFFile

from ckb_setup.rocm import ROCM
from tests.support.workspace import CHECKOUT, Workspace

# The loader alone would say hipErrorSharedObjectInitFailed.
HIP_ANSWERS = ("hipErrorNoDevice", "hipSuccess")


def instances(workspace, targets, *flags):
    return workspace.bazel("query", *flags, f"kind(ckb_instance, {targets})").stdout.split()


def consumer(folder, **env):
    checkout = Workspace.copy_of_checkout(folder / "ckb").root
    return Workspace(checkout / "tests/consumer", wrapper=checkout / "tools/bazel", env=env)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    with consumer(tmp_path_factory.mktemp("module")) as workspace:
        yield workspace


def test_a_module_packages_its_own_catalog(module):
    module.bazel("build", "//:package_gfx90a_xnack_on")
    with tarfile.open(module.root / "bazel-bin/ckb-gfx90a_xnack_on.tar.gz") as package:
        [name] = [name for name in package.getnames() if name.endswith("/manifest.json")]
        manifest = json.load(package.extractfile(name))
    built = [(each["name"], each["arch"]) for each in manifest["instances"]]
    assert built == [("fwd2d_f32_reference", "gfx90a:xnack+")]


def test_a_module_has_the_targets_of_its_archs_and_filters(module):
    targets = module.bazel("query", "kind('ckb_(instance|package)', //:all)").stdout.split()
    assert set(targets) == {
        f"//:{start}{arch}"
        for start in ("fwd2d_f32_reference.", "package_")
        for arch in ("gfx90a_xnack_on", "gfx1101")
    }


@pytest.mark.parametrize(
    "flags",
    [
        ("CKB_ARCHS=gfx908,gfx950", "CKB_SRCS=./program/other.yaml"),
        ('CKB_CATALOG_ATTRS={"archs": ["gfx908;gfx950"], "srcs": ["@@//:program/other.yaml"]}',),
    ],
)
def test_flags_replace_the_attributes(module, flags):
    text = (module.root / "convolutions.yaml").read_text().replace("fwd2d_f32", "other")
    (module.root / "program/other.yaml").write_text(text)
    assert instances(module, "//:all", *(f"--repo_env={flag}" for flag in flags)) == [
        "//:other_reference.gfx908",
        "//:other_reference.gfx950",
    ]


def test_two_modules_may_give_their_catalogs_one_name(module):
    file = module.root / "MODULE.bazel"
    original = file.read_text()
    # ckb's own is named so. The flag is for the root module's alone.
    file.write_text(
        original.replace('name = "convolutions"', 'name = "starter"').replace(
            'ckb, "convolutions"', 'ckb, convolutions = "starter"'
        )
    )
    try:
        found = instances(module, "//:all + @ckb//kernels:all", "--repo_env=CKB_ARCHS=gfx908")
    finally:
        file.write_text(original)
    assert [label for label in found if "reference" in label] == ["//:fwd2d_f32_reference.gfx908"]
    assert "@ckb//kernels:fwd2d_f16_xdl_128x128x32.gfx942" in found


@pytest.fixture(scope="module")
def bazel_7(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    with consumer(folder, USE_BAZEL_VERSION="7.7.1") as workspace:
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
