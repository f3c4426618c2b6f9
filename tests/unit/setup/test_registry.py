"""tests/integration/test_registry.py asks the real Bazel."""

import os
import sys

import pytest

from ckb_setup import cleaning, registry
from ckb_setup.process import SetupError


@pytest.fixture(autouse=True)
def _new_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("CKB_REGISTRY", raising=False)
    monkeypatch.setenv("CKB_CACHE_DIR", str(tmp_path / "cache"))


def is_used(workspace, *, network):
    return registry.is_used(workspace, ["true" if network else "false"], os.environ)


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("MODULE.bazel", 'bazel_dep(name = "ckb")\nbazel_dep(name = "platforms")', False),
        ("MODULE.bazel", '# bazel_dep(name = "rules_cc", version = "0.2.14")', False),
        ("MODULE.bazel", 'bazel_dep(repo_name = "other", name = "ckb")', False),
        ("MODULE.bazel", 'module(name = "ckb")\nbazel_dep(name = "rules_cc")', False),
        ("MODULE.bazel", 'bazel_dep(name = "rules_cc", version = "0.2.14")', True),
        ("MODULE.bazel", "bazel_dep(\r\n  version='1',  # (new)\r\n  name='zlib',\r\n)", True),
        ("MODULE.bazel", 'include("//deps:cc.MODULE.bazel")', True),
        ("WORKSPACE", 'local_repository(name = "ckb", path = "ckb")', False),
        ("WORKSPACE", 'http_archive(name = "rules_cc")', True),
    ],
)
def test_other_dependencies_never_get_stand_ins(tmp_path, file, text, expected):
    (tmp_path / file).write_text(text)
    assert is_used(tmp_path, network=False) is expected


@pytest.mark.parametrize("network", [True, False])
def test_the_network_decides_once_until_the_cache_is_cleaned(tmp_path, network):
    assert is_used(tmp_path, network=network) is network
    assert is_used(tmp_path, network=not network) is network
    cleaning.clean()
    assert is_used(tmp_path, network=not network) is not network


def test_a_registry_that_never_answers_is_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_PATIENCE_SECONDS", 0.1)
    waiting = [sys.executable, "-IS", "-c", "import time; time.sleep(60)"]
    assert not registry.is_used(tmp_path, waiting, os.environ)


def test_the_setting_decides_if_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("CKB_REGISTRY", "on")
    assert is_used(tmp_path, network=False)
    (tmp_path / "MODULE.bazel").write_text('bazel_dep(name = "rules_cc")')
    monkeypatch.setenv("CKB_REGISTRY", "off")
    assert not is_used(tmp_path, network=True)
    monkeypatch.setenv("CKB_REGISTRY", "maybe")
    with pytest.raises(SetupError, match="takes on, off or auto"):
        is_used(tmp_path, network=True)
