"""The self-test program's command line."""

import pytest

from tests.stand_in.libraries import self_test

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
    run = self_test(PROGRAM, "gfx1100", *arguments)
    assert (run.status, run.launches) == (status, [])
    assert message in run.output


def test_it_lists_and_describes_without_a_gpu():
    rows = [line.split("\t") for line in self_test(PROGRAM, None, "--list").output.splitlines()]
    assert [row[:2] for row in rows] == [[DL, "gfx942"], [XDL, "gfx942"]]
    described = self_test(PROGRAM, None, "--describe", XDL).output
    assert f"  type string  {rows[1][2]}\n" in described
    assert DL not in described


def test_gfx1030_is_never_offered_its_empty_wmma_kernels():
    listed = self_test("kernels/gfx1030.self_test", "gfx1030", "--list").output
    assert [line.split()[0] for line in listed.splitlines()] == [DL]


def test_the_stand_in_gives_no_pass_and_no_time():
    run = self_test(PROGRAM, "gfx942", "--time")
    assert run.status == 1
    assert run.output.endswith("0 of 2 instances passed on gfx942\n")
    assert "PASS" not in run.output
    assert " ms" not in run.output
