"""The self-test program's command line."""

import pytest

from tests.support import emulated

PROGRAM = "kernels/gfx942.self_test"
DL, XDL = "fwd2d_f16_dl_64x64x8", "fwd2d_f16_xdl_128x128x32"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 77, "the package has no kernel for this GPU, which is gfx1100"),
        ((XDL,), 77, f"{XDL} has kernels for gfx942, but the device is gfx1100"),
        (("xdl",), 2, "the package has no instance named 'xdl'"),
        (("--list", "xdl"), 2, "the package has no instance named 'xdl'"),
        (("--fast",), 2, "Usage: ckb-self-test"),
        (("--help",), 0, "Usage: ckb-self-test"),
    ],
)
def test_it_explains_why_it_tested_nothing(arguments, status, message):
    run = emulated.run("gfx1100", PROGRAM, *arguments)
    assert (run.status, run.launches) == (status, [])
    assert message in run.output


def test_it_lists_and_describes_without_a_gpu():
    rows = [line.split("\t") for line in emulated.run(None, PROGRAM, "--list").output.splitlines()]
    assert [row[:2] for row in rows] == [[DL, "gfx942"], [XDL, "gfx942"]]
    described = emulated.run(None, PROGRAM, "--describe", XDL).output
    assert f"  type string  {rows[1][2]}\n" in described
    assert DL not in described


def test_gfx1030_is_never_offered_its_empty_wmma_kernels():
    listed = emulated.run("gfx1030", "kernels/gfx1030.self_test", "--list").output
    assert [line.split()[0] for line in listed.splitlines()] == [DL]


def test_on_the_emulator_it_says_so_and_gives_no_time():
    run = emulated.run("gfx942", PROGRAM, "--time", XDL)
    assert run.status == 0
    assert run.stdout.endswith("1 of 1 instances passed on gfx942 (emulated)\n")
    assert all("emulated" in line for line in run.stdout.splitlines())
    assert " ms" not in run.output
