"""The 2 GiB rule in other directions and kinds than the starter's, with Debian's kernels.

Every factor is the same, so every result of a 1x1 filter should be too.
"""

import os

import pytest

from ckb.operators.convolution.tiling import tiling
from tests.regression.verify.reach import probe, written
from tests.wide.sample import debian


def narrowest(direction, kind):
    """A plain 2D FP16 instance that takes any channels, in a tile that overhangs 8 of them."""
    fitting = (
        each
        for each in debian.candidates()
        if (each.signature.slug, each.algorithm.kind) == (f"{direction}2d_fp16_nhwgc", kind)
        and each.specialization == "default"
        and each.algorithm.gemm_specialization == "mnk_padding"
        and min(tiling(each).m, tiling(each).n) >= 32
        and tiling(each).merged_groups == 1
    )
    found = min(fitting, key=lambda each: (tiling(each)[3:6], tiling(each), each.name))
    return found, debian.archs_of(found)[0]


IMAGES = {
    (direction, kind): narrowest(direction, kind)
    for direction, kinds in (("fwd", "large_tensor"), ("bwd_data_", "xdl wmma"))
    for kind in kinds.split()
}
WEIGHT = narrowest("bwd_weight_", "dl")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    pairs = [*IMAGES.values(), WEIGHT]
    program = debian.build(pairs, os.environ["PROBE"], tmp_path_factory.mktemp("reach"))
    return lambda pair, **sizes: probe(program, pair[0].name, pair[1], **sizes)


@pytest.mark.parametrize("pair", IMAGES.values(), ids=map("".join, IMAGES))
def test_a_tile_that_overhangs_2_gib_wraps_to_the_start(run, pair):
    overhanging, smaller = (run(pair, n=n, c=8, k=8, side=1024) for n in (128, 127))

    # Further on, what no workgroup wrote may have been cleared.
    right, start = smaller.last[-1], slice(64)
    assert (overhanging.supported, 0 in written(overhanging.first[start])) == (False, True)
    assert (smaller.supported, written(smaller.first[start])) == (True, {right})
    assert right != 0


def test_padding_before_a_backward_data_result_wraps_to_its_end(run):
    """The tiles are full. The result is cleared, and no workgroup that runs has its last row."""
    pair = IMAGES["bwd_data_", "xdl"]
    c = tiling(pair[0]).n

    def stray_values(n):
        ends = run(pair, n=n, c=c, k=8, side=1024, taps=3, pad=1, stride=2)
        return ends.supported, written(ends.last[-1024 * c : -768 * c]) - {0}

    supported, strays = stray_values(1024 // c)
    assert (supported, bool(strays)) == (False, True)
    assert stray_values(1024 // c - 1) == (True, set())


def test_long_rows_make_a_small_weight_wrap(run):
    """A weight of one row and 32 MiB, in a tile of 128 rows."""
    assert tiling(WEIGHT[0]).m == 128
    overhanging, smaller = (run(WEIGHT, n=1, c=c, k=1, side=1) for c in (2**24, 2**23))

    assert (overhanging.supported, overhanging.first[0]) == (False, 0)
    assert (smaller.supported, smaller.first[0]) == (True, smaller.last[-1])
    assert smaller.first[0] != 0
