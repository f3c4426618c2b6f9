"""The wrapper takes real modules if Bazel can fetch them. The only registry here is on disk."""

import json
import re
import shutil
from pathlib import Path

import pytest

from ckb_setup import bazel, offline_modules
from tests.support.workspace import CHECKOUT, QUICK_JVM, Workspace


def write_registry(folder):
    """It has each module that Bazel asks for, with a target that no stand-in has."""
    [server] = bazel.component(CHECKOUT).install().glob("share/bazel/install/*/A-server.jar")
    install_base = server.parent
    options = "\n".join(offline_modules.options(install_base))
    stand_ins = Path(re.search("--override_module=platforms=(.+)", options)[1]).parent
    wanted = (install_base / "embedded_tools/MODULE.bazel").read_text()
    for name, version in re.findall(r'bazel_dep\(name = "(.+?)", version = "(.+?)"', wanted):
        entry = folder / "modules" / name / version
        entry.mkdir(parents=True)
        if (stand_ins / name).exists():
            shutil.copytree(stand_ins / name, entry, dirs_exist_ok=True)
        (entry / "MODULE.bazel").write_text(f'module(name = "{name}", version = "{version}")')
        (entry / "BUILD").write_text('filegroup(name = "from_the_registry")')
        (entry / "source.json").write_text(json.dumps({"type": "local_path", "path": str(entry)}))
    (folder / "bazel_registry.json").write_text("{}")


@pytest.fixture
def environment(tmp_path):
    """A new cache, and a home whose .bazelrc names the registry."""
    for folder in ("cache", "module", "registry"):
        (tmp_path / folder).mkdir()
    (tmp_path / "cache/tools").symlink_to(bazel.component(CHECKOUT).install().parent)
    registry = (tmp_path / "registry").as_uri()
    (tmp_path / ".bazelrc").write_text(f"startup {QUICK_JVM}\ncommon --registry={registry}\n")
    (tmp_path / "module/MODULE.bazel").write_text(
        'bazel_dep(name = "platforms", version = "1.0.0")'
    )
    return {"HOME": str(tmp_path), "CKB_CACHE_DIR": str(tmp_path / "cache"), "CKB_REGISTRY": ""}


@pytest.fixture
def workspace(tmp_path, environment):
    return Workspace(tmp_path / "module", CHECKOUT / "tools/bazel", environment, ["--batch"])


def test_a_registry_within_reach_is_used(workspace, tmp_path):
    write_registry(tmp_path / "registry")
    found = workspace.bazel("query", "@platforms//:all").stdout
    assert found.split() == ["@platforms//:from_the_registry"]


def test_stand_ins_serve_where_it_is_not(workspace, environment, monkeypatch, capsys):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    rc_file = bazel.command_line([], workspace.root)[-1].removeprefix("--bazelrc=")
    assert "stand-ins will serve" in capsys.readouterr().err
    assert "--override_module=rules_cc=" in Path(rc_file).read_text()
