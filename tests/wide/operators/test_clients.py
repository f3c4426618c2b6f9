"""CK's client examples for other operators build against a package, unchanged, and run on it.

Their tensors are huge and hold nothing, so one workgroup of each launch runs and no result is read.
"""

from pathlib import Path

import pytest

from tests.support import cmake, emulated, toolchain

ARCH = "gfx942"


@pytest.fixture(scope="module")
def package(packages):
    [package] = packages.values()
    return package


@pytest.fixture(scope="module")
def build(configure, package):
    examples = toolchain.CK_ROOT / "client_example"
    return configure(Path(__file__).absolute().parent, package, EXAMPLES=examples, GPU_TARGETS=ARCH)


@pytest.mark.parametrize(
    ("operator", "program"),
    [
        ("gemm", "01_gemm/client_gemm"),
        ("normalization", "05_layernorm/client_layernorm2d_fwd"),
        ("batchnorm", "13_batchnorm/client_batchnorm_fwd_nhwc"),
        ("nongrouped_convolution", "15_convnd_bwd_data/client_conv3d_bwd_data_fp16"),
    ],
)
def test_an_example_finds_its_instance_and_runs_it(build, package, operator, program):
    names = {x["name"] for x in package.manifest["instances"] if x["name"].startswith(operator)}
    cmake.build(build, program)

    run = emulated.run(ARCH, build / program, sample=1, CKB_EMULATOR_ZERO_MEMORY="1")

    assert run.status == 0, run.output
    assert "found 1 instances" in run.stdout
    assert package.owners(run.launches, ARCH) == names


def test_attention_links_and_says_that_it_has_no_kernel(build):
    cmake.build(build, "attention")

    assert "has no attention kernel" in emulated.run(ARCH, build / "attention").stdout
