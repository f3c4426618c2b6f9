"""`ckb emulate` runs a program that hipcc built."""

import subprocess
import sys
from pathlib import Path

import pytest

from ckb.model.arch import DEFAULT_ARCHS
from tests.support import toolchain

RIGHT = "0 wrong\n"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("a folder") / "program"
    toolchain.llvm(
        *("clang++", *toolchain.HERMETIC_FLAGS, "-O2", "-x", "hip", "-fPIC", "-c"),
        *(f"--hip-path={toolchain.ROCM}/hip", f"--rocm-device-lib-path={toolchain.ROCM}/bitcode"),
        *(f"--offload-arch={arch}" for arch in DEFAULT_ARCHS),
        *(Path(__file__).with_name("program.hip"), "-o", f"{path}.o"),
    )
    toolchain.link(f"{path}.o", "-o", path)
    return path


def emulate(arch, *words):
    command = (sys.executable, "-m", "ckb", "emulate", "--arch", arch, *words)
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("arch", [*map(str, DEFAULT_ARCHS), "gfx90a:xnack+"])
def test_it_computes_rightly_and_is_called_emulated(program, arch):
    result = emulate(arch, "--", program)
    assert (result.returncode, result.stdout) == (0, RIGHT), result.stderr
    assert f"running on an emulated {arch}" in result.stderr


def test_it_may_ask_for_hip_7(program):
    newer = program.with_name("newer")
    newer.write_bytes(program.read_bytes().replace(b"libamdhip64.so.6", b"libamdhip64.so.7"))
    newer.chmod(0o755)
    assert subprocess.run([newer], capture_output=True).returncode == 127
    assert emulate("gfx942", "--", newer).stdout == RIGHT


def test_a_sampled_run_says_so_and_the_status_is_the_programs(program):
    result = emulate("gfx942", "--sample", "2", "--", program)
    assert result.returncode == 3
    assert "sampled: ran the first and last 2 of 6 workgroups" in result.stderr


def test_an_arch_that_the_program_lacks_is_named(program):
    result = emulate("gfx1101", "--", program)
    assert result.returncode == 3
    assert "the program has no code for the emulated gfx1101" in result.stderr


@pytest.mark.parametrize(
    ("arch", "command", "message"),
    [("gfx906", "true", "gfx906"), ("gfx942", "absent", "absent is not a program")],
)
def test_bad_input_is_refused(arch, command, message):
    result = emulate(arch, "--", command)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
