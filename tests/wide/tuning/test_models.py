"""The package that `fastest` chooses for two models computes their layers."""

import json

from tests.support.catalogs import run_ckb

LOGS = ("tests/regression/select/resnet50.txt", "tests/wide/tuning/mobilenet.txt")


def test_every_instance_passes_on_the_models_own_problems():
    problems = (f"--problems={each}" for each in LOGS)
    result = run_ckb("verify", "tests/wide/tuning/ckb-gfx942.tar.gz", *problems, "--json")

    assert result.exit_code == 0, result.output
    assert {(x["status"], x["problems"] > 0) for x in json.loads(result.stdout)} == {
        ("passed", True)
    }
