"""One host library serves archs whose FP8 formats, and so whose host code, differ."""

import pytest

from tests.support import emulated
from tests.support.split_packages import install, markers


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fp8")
    return install(folder, "gfx942", "gfx950", source="tests/wide/split/kpack")


def test_the_library_has_a_wrapper_for_each_format(package):
    archs = [marker["ckb_archs"] for _, _, marker in markers(package / "lib/libckb.so")]
    assert archs == [["gfx942"], ["gfx950"]]


@pytest.mark.parametrize(("arch", "fp8_type"), [("gfx942", "f8_fnuz"), ("gfx950", "f8_ocp")])
@pytest.mark.parametrize("disabled", ["", "1"])
def test_each_arch_computes_rightly_in_its_own_format(package, arch, fp8_type, disabled):
    run = emulated.run(arch, package / "bin/ckb-self-test", ROCM_KPACK_DISABLE=disabled)
    assert run.status == 0, run.output
    assert "1 of 1 instances passed" in run.stdout
    assert {fp8_type in launch["kernel"] for launch in run.launches} == {True}
