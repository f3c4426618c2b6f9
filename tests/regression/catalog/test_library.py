"""The catalog format and the command line, at the size of CK's whole library."""

import json

import yaml

import ckb
from ckb.catalog import limits
from tests.support.catalogs import run_ckb


def test_what_import_writes_loads_back(library, ck_root, tmp_path):
    catalog = tmp_path / "library.yaml"
    assert run_ckb("import", "--ck", ck_root, "--out", catalog).exit_code == 0
    assert ckb.load(catalog) == tuple(sorted(library.instances, key=lambda each: each.name))

    content = catalog.read_bytes()
    assert 5 * len(library.instances) < limits.MAX_INSTANCES
    assert 5 * len(content) < limits.MAX_BYTES
    assert 5 * sum(1 for _ in yaml.parse(content, yaml.CSafeLoader)) < limits.MAX_VALUES


def test_list_has_every_instance(library, ck_root):
    result = run_ckb("list", "--from-ck", "--ck", ck_root, "--arch", "gfx942", "--json")
    records = json.loads(result.stdout)
    assert [x["instance"] for x in records] == sorted(each.name for each in library.instances)
    assert {x["built"] for x in records if x["kind"] == "wmma"} == {False}
    assert {x["built"] for x in records if x["kind"] == "dl"} == {True}
    assert all(x["usable"] != bool(x["reason"]) for x in records)
