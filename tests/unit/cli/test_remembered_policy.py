"""A catalog's `policy`, which every command follows unless it is given another."""

import json
from dataclasses import replace

import pytest

import ckb
from tests.support.catalogs import CATALOG, edited, run_ckb
from tests.support.samples import SAMPLES

# Only the capability policy gives these to RDNA.
XDL, TILE = SAMPLES["fwd_xdl"], SAMPLES["fwd_tile"]
RDNA = "--arch=gfx1201"


@pytest.fixture(autouse=True)
def catalogs(folder):
    (folder / "wide.yaml").write_text(ckb.dump([XDL], "capability"))
    (folder / "plain.yaml").write_text(ckb.dump([TILE]))


def usable(*arguments):
    records = json.loads(run_ckb("list", *arguments, RDNA, "--json").stdout)
    return [each["instance"] for each in records if each["usable"]]


def test_each_file_keeps_its_policy_unless_one_is_given():
    assert usable("wide.yaml", "plain.yaml") == ["fwd_xdl"]
    assert usable("wide.yaml", "plain.yaml", "--policy=default") == []
    assert usable("wide.yaml", "plain.yaml", "--policy=capability") == ["fwd_tile", "fwd_xdl"]


def test_validate_and_plan_follow_it():
    assert "gfx1201 1." in run_ckb("validate", "wide.yaml", RDNA).stdout
    plan = json.loads(run_ckb("plan", "wide.yaml", "plain.yaml", RDNA, "--json").stdout)
    assert plan["device"]["gfx1201"]["instances"] == 1


@pytest.mark.parametrize(
    ("files", "policy"),
    [(["wide.yaml"], "capability"), (["wide.yaml", "plain.yaml"], "capability, default")],
)
def test_the_build_and_its_manifest_follow_it(folder, files, policy):
    run_ckb("generate", *files, RDNA, "--out=out")
    plan = json.loads((folder / "out/gfx1201/plan.json").read_text())
    assert (plan["policy"], [x["name"] for x in plan["instances"]]) == (policy, ["fwd_xdl"])


def test_python_follows_it(folder):
    instances = ckb.load("wide.yaml")
    assert instances == (XDL,)
    assert ckb.count_usable(instances, "gfx1201") == {"gfx1201": 1}
    assert [each.status for each in ckb.pairs(instances, "gfx1201", "default")] == ["skipped"]
    assert folder / "out/gfx1201/plan.json" in ckb.generate(instances, folder / "out", "gfx1201")


def test_import_merges_files_of_different_policies():
    run_ckb("import", "wide.yaml", "plain.yaml", "--out=both.yaml")
    assert [each.policy for each in ckb.load("both.yaml")] == ["default", "capability"]


def test_the_default_goes_unsaid(folder):
    assert "policy" not in (folder / "plain.yaml").read_text()
    assert (folder / "wide.yaml").read_text().startswith("version: 1\npolicy: capability\n")


def test_an_entry_overrides_its_file():
    text = "policy: Capability\n" + CATALOG + "    policy: default\n"
    assert {each.policy for each in ckb.loads(text)} == {"default"}


def test_two_names_for_one_type_get_the_wider_policy(folder):
    (folder / "twin.yaml").write_text(ckb.dump([replace(XDL, name="twin")]))
    assert usable("wide.yaml", "twin.yaml") == ["fwd_xdl", "twin"]


@pytest.mark.parametrize("written", ["capabilty", "[capability]", "1", "''"])
def test_an_unknown_policy_is_refused(written):
    with pytest.raises(ckb.CatalogError, match=r"(?s):2: policy\n  Unknown policy.*capability"):
        ckb.loads(edited("version: 1\n", f"version: 1\npolicy: {written}\n"))
    with pytest.raises(ckb.CkbError, match="unknown policy"):
        ckb.dump([XDL], written)
