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
    "replacement",
    [
        ("version: 1", "version: 2"),
        ("instances:", "instance:"),
        ("spatial_dim: 2", "spatial_dim: 4"),
        ("fp16", "fp17"),
        ("GKYXC", "GKYX"),
        ("kind: xdl", "kind: xld"),
        ("kind: xdl", "kind: wmma"),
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
