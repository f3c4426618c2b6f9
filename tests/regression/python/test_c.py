from tests.regression.python.packages import HERE
from tests.support import emulated, toolchain


def test_a_c_program_runs_a_convolution(tmp_path):
    toolchain.llvm(
        *("clang++", *toolchain.HERMETIC_FLAGS, "-Ikernels/runtime/include"),
        *("-std=c11", "-Wall", "-Wpedantic", "-Werror", "-x", "c", HERE / "client.c"),
        *("-x", "none", HERE / "native.so", "-o", tmp_path / "client"),
    )
    assert emulated.run("gfx942", tmp_path / "client").output.splitlines() == [
        "bwd_weight_1d_fp32_reference: 321 432",
        "1: a tensor is NULL.",
    ]
