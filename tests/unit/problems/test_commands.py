"""select, explain and generate --problems, on the starter catalog."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ckb.catalog import load
from ckb.cli import main

BODY = "MIOpenDriver convfp16 -c 64 -k 64"
XDL = "fwd2d_f16_xdl_128x128x32"


def ckb(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.txt").write_text(f"{BODY} -F 1\n{BODY} -F 4\n")


@pytest.fixture
def select(starter_path):
    return lambda *words: ckb("select", "model.txt", "--catalog", starter_path, *words)


def test_select_writes_a_catalog_and_accounts_for_every_problem(select, starter):
    result = select("--arch", "gfx942,gfx90a", "--per-problem", 1, "--out", "out.yaml")
    assert result.exit_code == 0
    assert load("out.yaml") == (starter["xdl"],)
    assert "model.txt:2: not covered: bwd_weight_2d_fp16" in result.output
    assert "  gfx942, gfx90a: No instance has the signature" in result.output
    assert "gfx90a: 1 of 2 problems covered." in result.output
    assert "--keep-layouts" in result.output


def test_select_as_json(select):
    first, second = json.loads(select("--arch", "gfx942", "--per-problem", 1, "--json").stdout)
    assert (first["place"], first["instances"], first["reason"]) == ("model.txt:1", [XDL], "")
    assert (second["covered"], second["shape"]["image"]) == (False, [32, 32])


def test_select_replaces_only_its_own_unedited_file(select):
    out = Path("out.yaml")
    assert select("--arch", "gfx942", "-o", out).exit_code == 0
    assert select("--arch", "gfx1100", "-o", out).exit_code == 0
    edited = out.read_text() + "# Mine.\n"
    out.write_text(edited)
    result = select("--arch", "gfx942", "-o", out)
    assert (result.exit_code, out.read_text()) == (1, edited)
    assert "--force" in result.output
    assert select("--arch", "gfx942", "-o", out, "--force").exit_code == 0
    assert "Mine" not in out.read_text()


def test_covering_nothing_fails_and_writes_nothing(select):
    result = select("--keep-layouts", "-o", "out.yaml")
    assert result.exit_code == 1
    assert "model.txt:1: not covered" in result.output
    assert not Path("out.yaml").exists()


def test_generate_keeps_what_select_chooses(starter_path):
    command = ("generate", starter_path, "--arch", "gfx942", "--per-problem", 1, "--out", "out")
    assert "need --problems" in ckb(*command).output
    assert "model.txt:2: not covered" in ckb(*command, "--problems", "model.txt").stderr
    sources = "".join(path.read_text() for path in Path("out").rglob("*.cpp"))
    assert XDL in sources
    assert "_dl_" not in sources


def test_explain_gives_each_archs_verdict(starter_path):
    output = ckb("explain", XDL, starter_path, "--arch", "gfx942 gfx1100", "--problem", BODY).output
    assert "Problem:  fwd2d_fp16_nhwgc G=1 N=100 C=64" in output
    assert "gfx942: built." in output
    assert "It can run the problem" in output
    assert "gfx1100: skipped. The default policy" in output


@pytest.mark.parametrize(
    ("flags", "arch", "rules"),
    [
        ("", "gfx942", []),
        ("", "gfx1100", ["arch"]),
        ("-k 12", "gfx942", ["vector-width"]),
        ("-F 2", "gfx942", ["signature"]),
    ],
)
def test_explain_as_json(starter_path, flags, arch, rules):
    words = ("--arch", arch, "--problem", f"{BODY} {flags}", "--json")
    [record] = json.loads(ckb("explain", XDL, starter_path, *words).stdout)
    assert [each["rule"] for each in record["refusals"]] == rules
    assert record["supported"] == (not rules)


def test_explain_suggests_a_name(starter_path):
    result = ckb("explain", XDL[:-1], starter_path)
    assert result.exit_code == 1
    assert f"Did you mean {XDL}?" in result.output
