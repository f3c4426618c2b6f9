"""A family of processors is one row of archs.json."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import ckb
from tests.support.catalogs import STARTER

TOOLS = Path(ckb.__file__).parents[1]
PROGRAM = """
import json, sys, ckb

instances = ckb.load(sys.argv[1])
ckb.generate(instances, "generated", "gfx960")
xdl = instances[-1]
int8, bf16 = (ckb.vary(xdl.signature, data_type=each) for each in ("int8", "bf16"))
instances += (*ckb.product(int8, xdl.algorithm), *ckb.product(bf16, xdl.algorithm))
print(json.dumps([(each.status, each.reason) for each in ckb.pairs(instances, "gfx960")]))
"""


def test_a_new_row_decides_what_is_built(tmp_path):
    shutil.copytree(TOOLS / "ckb", tmp_path / "ckb")
    file = tmp_path / "ckb/model/archs.json"
    table = json.loads(file.read_text())
    facts = {"processors": ["gfx960"], "lane_depths": {"fp16": 16, "int8": 32}}
    table["families"]["trial"] = table["families"]["cdna3"] | facts
    file.write_text(json.dumps(table))

    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, STARTER],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])},
    )

    dl, wmma, xdl, int8, bf16 = json.loads(printed)
    assert dl == xdl == ["built", ""]
    assert wmma[0] == int8[0] == bf16[0] == "skipped"
    assert "a wave consumes 2 x 32 elements of int8" in int8[1]
    assert "gfx960 has no matrix instruction for bf16" in bf16[1]
    plan = json.loads((tmp_path / "generated/gfx960/plan.json").read_text())
    assert [each["kind"] for each in plan["instances"]] == ["dl", "xdl"]
