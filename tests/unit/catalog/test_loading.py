import json

import pytest
import yaml

import ckb
from tests.support.catalog_fuzz import fuzz
from tests.support.catalogs import CATALOG, edited

CLEAN = ckb.loads(CATALOG)


def test_an_entry_is_a_cross_product():
    assert [(each.name, each.specialization) for each in CLEAN] == [
        ("fwd_big", "default"),
        ("fwd_big_filter_1x1_stride1_pad0", "filter_1x1_stride1_pad0"),
    ]
    assert CLEAN[0].algorithm.thread_block.tile_size.k == 32
    assert CLEAN[0].algorithm.transfer.b.lds_transfer.lds_padding is True


VARIANTS = {
    "bom": "\ufeff" + CATALOG,
    "crlf": CATALOG.replace("\n", "\r\n"),
    "bom and crlf": "\ufeff" + CATALOG.replace("\n", "\r\n"),
    "cr": CATALOG.replace("\n", "\r"),
    "utf-16": CATALOG.encode("utf-16"),
    "utf-16 with no mark": CATALOG.encode("utf-16-le"),
    "latin-1 comments": ("# Größe\n" + CATALOG.replace("\n", " # “é”…é\n")).encode("cp1252"),
    "shift-jis comment": ("# 畳み込み\n" + CATALOG).encode("shift_jis"),
    "no-break spaces": CATALOG.replace(" ", "\xa0"),
    "no last line end": CATALOG.rstrip(),
    "trailing spaces": CATALOG.replace("\n", "  \n"),
    "comments": "# Größe 卷积 ✅\n" + CATALOG.replace("\n", " # x\n"),
    "document markers": f"---\n{CATALOG}...\n---\n",
    "json": json.dumps(yaml.safe_load(CATALOG)),
    "letter case": edited("fp16", "FP16", "forward", "Forward", "NHWGC", "nhwgc", "xdl\n", "XDL\n"),
    "ck's spelling": edited(
        *("filter_1x1_stride1_pad0", "Filter1x1Stride1Pad0", "mnk_padding", "MNKPadding"),
        *("fp16", "half_t", "{layout: NHWGK}", "{layout: NHWGK, operation: PassThrough}"),
    ),
    "names in capitals": edited("  fwd:", "  FWD:", "[big]", "[Big]"),
    "quoted numbers": edited("version: 1", 'version: "1"', "256", "'256'"),
    "version 1.0": edited("version: 1", "version: 1.0"),
    "yes": edited("padding: true", "padding: yes"),
    "ck's 1 for true": edited("padding: true", "padding: 1"),
    "lists of one": edited("[fwd]", "fwd", "[big]", "big"),
    "merge": edited("b: *loads", "b: {<<: *loads}"),
    "own keys win over merged ones": "x-base: &base {data_type: fp32, spatial_dim: 2}\n"
    + edited("    spatial_dim: 2\n", "", "fp16\n", "fp16\n    <<: *base\n"),
    "the first merged map wins": "x-a: &a {data_type: fp16}\nx-b: &b {data_type: fp32}\n"
    + edited("data_type: fp16", "<<: [*a, *b]"),
    "set": edited("[big]", "[all]") + "algorithm_sets: {all: [big]}\n",
    "empty section": CATALOG + "algorithm_sets:\n",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_input_as_people_write_it(name):
    assert ckb.loads(VARIANTS[name]) == CLEAN


def test_files_are_joined_and_each_is_read_once(tmp_path):
    first, second = tmp_path / "a (copy 2).yaml", tmp_path / "卷积.YML"
    first.write_text(CATALOG)
    second.write_text(edited("  big:", "  also-big:", "[big]", "[also-big]"))
    (tmp_path / "link").symlink_to(first)
    names = [each.name for each in ckb.load([first, str(second), tmp_path / "link"])]
    assert names[::2] == ["fwd_also_big", "fwd_big"]
    assert len(names) == 4


def test_factory_positions_follow_on():
    text = CATALOG + (
        "    factory: {function: add_ops, position: 3}\n"
        "  - {signatures: fwd, algorithms: big,\n"
        "     factory: {function: add_ops, condition: only_gfx950}}\n"
        "  - {signatures: fwd, algorithms: big, factory: {function: add_ops, position: 0}}\n"
    )
    assert [[(s.position, s.condition) for s in each.factories] for each in ckb.loads(text)] == [
        [(0, "always"), (3, "always"), (5, "only_gfx950")],
        [(4, "always")],
    ]


def test_a_short_fuzz_run():
    assert set(fuzz([CATALOG.encode()], runs=60, seed=1)) == {"accepted", "malformed", "rule"}
