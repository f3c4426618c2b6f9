"""The README, from an empty cache, on the oldest and barest host that ckb supports."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support import debian_packages, hip_runtimes
from tests.support.workspace import Workspace
from tests.wide.install.old_system import OldSystem

CACHE = {"CKB_CACHE_DIR": "/work/cache"}
OFFLINE = "--unshare-net"
MAIN_JOB = """
cd ckb
export PATH="$PWD/bin:$PATH"
ckb init ../my-kernels && cd ../my-kernels
ckb select ../model.log --arch gfx950 --per-problem 1 --out catalog.yaml
ckb build --arch gfx950
cp bazel-bin/*gfx950*.tar.gz ../package.tar.gz
"""


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    system = OldSystem(tmp_path_factory.mktemp("old"))
    Workspace.copy_of_checkout(system.work / "ckb")
    yield system
    # From outside: that system's `chmod -R` passes over what is under the folders that it is given.
    subprocess.run(["chmod", "-R", "u+w", system.work, system.tmp], check=True)
    system.shell("rm -rf /work/* /tmp/*")


@pytest.fixture(scope="module")
def package(system):
    miopen = debian_packages.unpacked("miopen", "experimental", "libmiopen1")
    model = (sys.executable, "-I", Path(__file__).with_name("miopen_model.py"))
    with (system.work / "model.log").open("w") as log:
        command = [*debian_packages.launcher(miopen), *model]
        subprocess.run(command, env={"MIOPEN_ENABLE_LOGGING_CMD": "1"}, stderr=log, check=True)

    assert not (system.work / "cache").exists()
    system.shell(MAIN_JOB, **CACHE)
    with tarfile.open(system.work / "package.tar.gz") as archive:
        archive.extractall(system.work / "package", filter="data")
    [package] = (system.work / "package").iterdir()
    return package


def test_the_system_is_as_bare_as_it_is_said_to_be(system):
    probes = "ldd --version; python3 -V; id -u; python3 -m pip || command -v apt-get pip c++"
    found = system.shell(probes, status=1)
    assert all(text in found for text in ("2.28\n", "Python 3.9.", "4321\n", "No module named pip"))


@pytest.mark.parametrize("command", ["ckb/tools/bazel version", "ckb/bin/ckb init project"])
@pytest.mark.parametrize(
    ("variables", "cause", "remedy"),
    [
        ({}, "no home folder", "Set CKB_CACHE_DIR"),
        ({"HOME": "/usr"}, "can't write to the cache, /usr/.cache/ckb", "Set CKB_CACHE_DIR"),
        ({"HOME": "/tmp"}, "pip can't reach its index", "Offline in docs/install.md"),
    ],
)
def test_a_host_that_cannot_be_set_up_is_told_why(system, command, variables, cause, remedy):
    output = system.shell(command, OFFLINE, status=1, **variables)
    *progress, first, second = output.splitlines()
    assert (cause in first, remedy in second) == (True, True)
    assert all(line.startswith("ckb: ") for line in progress)


def test_a_real_miopens_log_gives_a_package(package):
    [manifest] = [json.loads(path.read_text()) for path in package.rglob("manifest.json")]
    [instance] = manifest["instances"]
    assert (instance["arch"], manifest["toolchain"]["driver"]) == ("gfx950", "clang++")


@pytest.mark.parametrize("major", [6, 7])
def test_its_self_test_starts_on_a_real_runtime_and_finds_no_gpu(package, major):
    root = hip_runtimes.system_with(major)
    command = [*debian_packages.launcher(root), package / "bin/ckb-self-test"]
    environment = {"HIP_VISIBLE_DEVICES": "-1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    print(result.stderr)
    assert result.returncode == 77
    assert "no AMD GPU is available: HIP reports hipError" in result.stderr
    assert f"{debian_packages.libraries(root)}/libamdhip64.so.{major}" in result.stderr


def test_set_up_leaves_no_downloads(system, package):
    cache = system.work / "cache"
    assert {path.name for path in cache.iterdir()} == {"bazel", "disk", "partial", "tools"}
    assert {path.suffix for path in cache.glob("partial/*")} == {".lock"}
    assert not [*cache.glob("tools/*/.downloads"), *system.tmp.glob("pip-*")]
    system.shell("du -sm cache/tools/* cache/*/")


def test_the_readmes_two_commands_work_and_clang_gives_hipccs_library(system, package):
    commands = "cd ckb; tools/bazel build //kernels:gfx942; tools/bazel test //tests:smoke"
    library = "bazel-bin/kernels/gfx942/libckb.a"
    system.shell(f"{commands}; cp {library} /work", **CACHE)

    with Workspace.copy_of_checkout(system.work.with_name("ckb on this host")) as here:
        here.bazel("build", "//kernels:gfx942")
        manifest = json.loads((here.root / library).with_name("manifest.json").read_text())
        assert manifest["toolchain"]["driver"] == "hipcc", "This host can't fetch the pinned hipcc."
        assert (here.root / library).read_bytes() == (system.work / "libckb.a").read_bytes()


def test_ckb_from_pip_builds_on_this_python(system, package):
    script = """
        python3 -m venv /tmp/venv && /tmp/venv/bin/pip install ./ckb
        cd my-kernels && /tmp/venv/bin/ckb build --arch gfx950
    """
    assert system.shell(script, **CACHE).endswith("gfx950.tar.gz\n")


def test_a_shared_cache_names_the_remedy_and_a_copy_of_it_works_offline(system, package):
    shared = ("--ro-bind", system.work / "cache", "/shared")
    build = "cd my-kernels && ../ckb/bin/ckb build --arch gfx950"
    refusal = system.shell(build, *shared, status=1, CKB_CACHE_DIR="/shared")
    assert "Set CKB_CACHE_DIR" in refusal
    assert "copy /shared/tools into it" in refusal

    copy = "mkdir own && cp -r /shared/tools /shared/disk own"
    output = system.shell(f"{copy}; {build}", *shared, OFFLINE, CKB_CACHE_DIR="/work/own")
    assert "ckb: installing" not in output
    assert output.endswith("gfx950.tar.gz\n")


def test_clean_frees_the_rest_and_ends_the_server(system, package):
    script = """
        server=$(cd my-kernels && tools/bazel info server_pid)
        ckb/bin/ckb clean
        timeout 120 tail --pid=$server -f /dev/null
    """
    assert " GB in /work/cache." in system.shell(script, **CACHE)
    left = [path for path in (system.work / "cache").rglob("*") if not path.is_dir()]
    assert {path.suffix for path in left} == {".lock"}
