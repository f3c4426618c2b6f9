"""What each instance launches, against the code object that its program carries."""

from dataclasses import replace

import pytest

from tests.stand_in.libraries import BUILT, check_launches


def find(kind, arch):
    return next(each for each in BUILT if (each.entry["kind"], each.entry["arch"]) == (kind, arch))


@pytest.mark.parametrize("built", BUILT, ids=str)
def test_launches_agree_with_the_code_object(built):
    check_launches(built)


def test_split_k_adds_a_grid_axis_and_takes_the_atomic_kernel():
    launches = find("tile", "gfx942").run().launches
    parts = {launch.kernel: launch.grid[2] for launch in launches}
    assert sorted(parts.values()) == [1, 2]


def test_a_block_of_the_wrong_size_is_noticed():
    built = find("tile", "gfx942")
    launch = built.run(CKB_STAND_IN_WAVE_SIZE="128").launches[0]
    assert built.faults(launch) == ["block size"]


def test_a_missing_or_empty_kernel_is_noticed():
    built = find("xdl", "gfx942")
    launch = built.run().launches[0]
    assert built.faults(replace(launch, kernel="absent")) == ["missing"]
    # CK has a kernel for each wave size, and compiles the other one away.
    other = built.run(CKB_STAND_IN_WAVE_SIZE="32").launches[0]
    assert built.faults(other) == ["empty"]
