"""Which instances are chosen. tests/regression/select holds the model up against CK."""

from dataclasses import replace

import pytest

from ckb.catalog import vary
from ckb.errors import CkbError
from ckb.kinds import ALGORITHMS, KINDS
from ckb.model.arch import parse_archs
from ckb.problems import cover, parse_problems
from ckb.problems.support import CHECKS

STEM, BODY = "convfp16 -F 1 -c 3 -k 64", "convfp16 -F 1 -c 64 -k 64"


def covered(lines, instances, archs="gfx942", **options):
    return cover(parse_problems("\n".join(lines)), instances, parse_archs(archs), **options)


def names(coverage):
    return [each.name.removeprefix("fwd2d_f16_").split("_")[0] for each in coverage.instances]


@pytest.fixture(scope="module")
def pool(starter):
    loads = {"lds_transfer": {"src_scalar_per_vector": 1}}
    narrow = vary(starter["xdl"].algorithm, transfer={"a": loads, "b": loads})
    return [
        *starter.values(),
        replace(starter["xdl"], name="narrow", algorithm=narrow),
        replace(starter["xdl"], name="reference", algorithm=ALGORITHMS["reference"]()),
    ]


def test_every_kind_has_its_checks():
    assert set(CHECKS) == {(kind.direction, kind.name) for kind in KINDS}


def test_by_default_all_that_can_run_a_problem_are_kept(pool):
    assert names(covered([STEM], pool)) == ["dl", "narrow", "reference"]
    assert names(covered([BODY], pool, "gfx1100")) == ["dl", "wmma", "reference"]


@pytest.mark.parametrize(
    ("lines", "archs", "count", "expected"),
    [
        ([BODY], "gfx942", 1, ["xdl"]),
        ([STEM, BODY], "gfx942", 1, ["narrow"]),
        ([STEM, BODY], "gfx942", 2, ["dl", "xdl", "narrow"]),
        ([BODY], "gfx942 gfx1100 gfx1030", 1, ["dl", "wmma", "xdl"]),
        ([STEM], "gfx942", 10**9, ["dl", "narrow", "reference"]),
    ],
)
def test_the_heuristic(pool, lines, archs, count, expected):
    for instances in (pool, pool[::-1]):
        coverage = covered(lines, instances, archs, per_problem=count)
        assert names(coverage) == expected
        assert not coverage.uncovered


def test_of_two_equals_the_cheaper_to_compile_is_chosen(starter):
    fields = starter["xdl"].algorithm.model_dump(exclude_defaults=True)
    costly = replace(starter["xdl"], name="costly", algorithm=ALGORITHMS["xdl_v3"](**fields))
    assert names(covered([BODY], [costly, starter["xdl"]])) == ["costly", "xdl"]
    assert names(covered([BODY], [costly, starter["xdl"]], per_problem=1)) == ["xdl"]


@pytest.mark.parametrize(
    ("line", "arch", "reason"),
    [
        (STEM, "gfx942", "C is 3, but must be a multiple of 8, the width of the input's loads."),
        (f"{BODY} -n 1 -H 4097 -W 4096", "gfx942", "2,148,007,936 bytes, but CK's limit is 2^31."),
        (BODY, "gfx1030", "No fwd2d_fp16_nhwgc instance is usable on this arch."),
        (f"{BODY} -F 2", "gfx942", "No instance has the signature bwd_data_2d_fp16_nhwgc."),
    ],
)
def test_an_uncovered_problem_has_its_reason(starter, line, arch, reason):
    [outcome] = covered([line], [starter["xdl"], starter["wmma"]], arch).uncovered
    assert reason in outcome.reason


def test_kept_layouts_need_instances_of_those_layouts(pool):
    lines = [BODY, f"{BODY} -I NHWC -f NHWC -O NHWC"]
    assert not covered(lines, pool).uncovered
    [outcome] = covered(lines, pool, keep_layouts=True).uncovered
    assert outcome.reason == "No instance has the signature fwd2d_fp16_ngchw_gkcyx."


def test_no_instances_a_problem_is_refused(pool):
    with pytest.raises(CkbError, match="at least 1"):
        covered([BODY], pool, per_problem=0)
