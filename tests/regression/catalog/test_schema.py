"""The JSON Schema, as an independent validator reads it."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

import ckb
from tests.support.catalogs import edited, run_ckb
from tests.support.manual import ROOT

SCHEMA = json.loads(run_ckb("schema").stdout)


def errors_in(text):
    return [each.message for each in Draft202012Validator(SCHEMA).iter_errors(yaml.safe_load(text))]


def test_it_is_a_schema():
    Draft202012Validator.check_schema(SCHEMA)


def test_it_accepts_every_kind(specimens):
    assert errors_in(ckb.dump(specimens)) == []
    assert errors_in((ROOT / "kernels/starter.yaml").read_text()) == []


def test_it_accepts_other_spellings():
    text = edited(
        *("fp16", "half_t", "forward", "FWD", "NHWGC", "nhwgc", "xdl\n", "XDL\n", "[big]", "Big"),
        *("filter_1x1_stride1_pad0", "Filter1x1Stride1Pad0", "version", "x-notes: 1\nversion"),
    )
    assert ckb.loads(text)
    assert errors_in(text) == []


@pytest.mark.parametrize(
    "fields",
    [
        "tiles: 64x64x32",
        "tiles: [64x64x32, {m: 32, n: 32, k: 16}], thread_block: {block_size: 64}",
        "thread_block: {tile_size: 64x64x32}, transfer: {a: {lds_transfer: {lds_padding: false}}}",
    ],
)
def test_it_accepts_what_is_left_to_derive(fields):
    text = edited("algorithms:\n", f"algorithms:\n  mine: {{kind: xdl, {fields}}}\n")
    assert ckb.loads(text)
    assert errors_in(text) == []


@pytest.mark.parametrize(
    "replacement",
    [
        ("version: 1", "version: 2"),
        ("instances:", "instance:"),
        ("spatial_dim: 2", "spatial_dim: 4"),
        ("fp16", "fp17"),
        ("GKYXC", "GKYX"),
        ("kind: xdl", "kind: xld"),
        ("kind: xdl", "kind: wmma"),
        ("kind: xdl", "kind: xdl\n    tiles: 64x64x32"),
        (", tile_size: {m: 128, n: 128, k: 32}", ""),
        ("{m: 128, n: 128, k: 32}", "128x128"),
        ("m_n: 64", "mn: 64"),
        ("[1, 32, 1, 8]", "[1, 32]"),
        ("[big]", "[]"),
        ("[big]", "[a/b]"),
        ("[default,", "[fastest,"),
    ],
)
def test_it_refuses_what_the_loader_refuses(replacement):
    with pytest.raises(ckb.CatalogError):
        ckb.loads(edited(*replacement))
    assert errors_in(edited(*replacement))
