"""One package on the real runtimes of HIP 6.4 and 7, each in a tree where it is the only one."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from tests.support import debian_packages, hip_runtimes


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.unpack_archive("kernels/ckb-gfx942.tar.gz", folder, filter="data")
    return folder / "ckb-gfx942"


@pytest.fixture(scope="module", params=[6, 7])
def runtime(request):
    root = hip_runtimes.system_with(request.param)
    return root, debian_packages.libraries(root) / f"libamdhip64.so.{request.param}"


def assert_finds_no_gpu(root, program, library, **variables):
    command = [*debian_packages.launcher(root), program]
    environment = {"HIP_VISIBLE_DEVICES": "-1", **variables}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 77, result.stderr
    assert "nothing was tested: no AMD GPU is available: HIP reports hipError" in result.stderr
    assert f"The HIP runtime is {library}." in result.stderr


def test_both_self_tests_start(package, runtime):
    root, library = runtime
    for program in (package / "bin/ckb-self-test", Path("kernels/gfx942.self_test").resolve()):
        assert_finds_no_gpu(root, program, library)
        assert_finds_no_gpu(root, program, library, LD_PRELOAD=str(library))


@pytest.mark.parametrize("file", ["_rocm_sdk_core/lib/{}", "torch/lib/libamdhip64.so"])
def test_it_starts_where_pip_puts_the_runtime(package, runtime, tmp_path, file):
    root, library = runtime
    copy = tmp_path / "lib/python3.12/site-packages" / file.format(library.name)
    copy.parent.mkdir(parents=True)
    shutil.copy(library, copy)
    assert_finds_no_gpu(root, package / "bin/ckb-self-test", copy, VIRTUAL_ENV=str(tmp_path))


def test_the_runtime_has_one_version_of_each_function_that_the_loader_forwards(package, runtime):
    def functions(file):
        with file.open("rb") as stream:
            table = ELFFile(stream).get_section_by_name(".dynsym")
            return Counter(x.name for x in table.iter_symbols() if x["st_shndx"] != "SHN_UNDEF")

    archive = (package / "lib/ckb/libamdhip64.a").read_bytes()
    forwarded = set(
        re.findall(r"(?<=\0)(?:__)?hip(?!Error)[A-Z]\w+(?=\0)", archive.decode("latin-1"))
    )
    exported = functions(runtime[1])
    assert "hipLaunchKernel" in forwarded
    assert {name for name in forwarded if exported[name] != 1} == set()
