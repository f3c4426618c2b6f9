"""What `--out` may replace."""

import json
import re
from pathlib import Path

import pytest

import ckb
from tests.support.catalogs import CATALOG, run_ckb
from tests.support.manifests import manifest_of

WRITERS = [("import", "conv.yaml"), ("report", "build")]


@pytest.fixture(autouse=True)
def manifest(folder):
    (folder / "build").write_text(json.dumps(manifest_of(ckb.loads(CATALOG), "gfx942")))
    return folder / "build"


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("content", [b"<!doctype html>\n<h1>Notes</h1>", b"\xff\x00"])
def test_a_file_of_yours_is_replaced_only_with_force(folder, command, content):
    (folder / "mine").write_bytes(content)
    result = run_ckb(*command, "--out=mine")
    assert (result.exit_code, (folder / "mine").read_bytes()) == (1, content)
    assert "Give --force" in result.stderr
    assert run_ckb(*command, "--out=mine", "--force").exit_code == 0
    assert (folder / "mine").read_text() == run_ckb(*command, "--out=-").stdout


def test_a_report_replaces_an_earlier_one(folder):
    for title in ("First", "Second"):
        assert run_ckb("report", "build", "--title", title).exit_code == 0
    assert "<title>Second</title>" in (folder / "report.html").read_text()


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to, None])
def test_an_input_is_never_replaced(folder, manifest, link):
    before = manifest.read_bytes()
    if link:
        link(folder / "page", manifest)
    result = run_ckb("report", "build", "--force", "--out", "page" if link else manifest)
    assert (result.exit_code, manifest.read_bytes()) == (1, before)
    assert "is also an input" in result.stderr


def test_a_catalog_that_is_rewritten_in_place_leaves_a_copy(folder, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    result = run_ckb("import", "conv.yaml", "--name=*pad0", "--out=conv.yaml", "--force")
    assert Path(re.search(r"old text is in (.*)\.\n", result.stderr)[1]).read_text() == CATALOG


def test_a_catalog_that_select_wrote_is_still_an_input(folder):
    (folder / "model.log").write_text("convfp16 -F 1 -c 64 -k 64")
    command = ("select", "model.log", "--arch=gfx942", "--out=model.yaml")
    assert run_ckb(*command, "--catalog=conv.yaml").exit_code == 0
    assert "Give --force" in run_ckb(*command, "--catalog=model.yaml").stderr


@pytest.mark.parametrize("command", [*WRITERS, ("generate", "conv.yaml")])
def test_a_dash_is_standard_output(folder, command):
    assert re.search("fwd_big", run_ckb(*command, "--out", "-").stdout)
    assert not (folder / "-").exists()
    assert run_ckb(*command, "--out", "./-").exit_code == 0
    assert (folder / "-").exists()


def test_a_link_stays_a_link(folder):
    (folder / "link").symlink_to("new.yaml")
    run_ckb("import", "conv.yaml", "--out=link")
    assert (folder / "link").is_symlink()
    assert ckb.load("new.yaml") == ckb.loads(CATALOG)


def test_a_failed_write_leaves_the_file_as_it_was(folder, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("cut")
        raise OSError(28, "No space left on device")

    (folder / "mine").write_text("mine")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    result = run_ckb("import", "conv.yaml", "--out=mine", "--force")
    assert result.stderr == "ckb: can't write mine: No space left on device.\n"
    assert (folder / "mine").read_text() == "mine"
    assert sorted(each.name for each in folder.iterdir()) == ["build", "conv.yaml", "mine"]
