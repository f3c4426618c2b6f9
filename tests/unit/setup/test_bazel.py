import pytest

from ckb_setup import bazel, pins
from ckb_setup.offline_modules import uses_registry
from ckb_setup.process import SetupError


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("CKB_REGISTRY", "USE_BAZEL_VERSION"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("MODULE.bazel", 'bazel_dep(name = "ckb")\nbazel_dep(name = "platforms")', False),
        ("MODULE.bazel", '# bazel_dep(name = "rules_cc", version = "0.2.14")', False),
        ("MODULE.bazel", 'bazel_dep(repo_name = "other", name = "ckb")', False),
        ("MODULE.bazel", 'bazel_dep(name = "rules_cc", version = "0.2.14")', True),
        ("MODULE.bazel", "bazel_dep(\r\n  version='1',  # (new)\r\n  name='zlib',\r\n)", True),
        ("MODULE.bazel", 'include("//deps:cc.MODULE.bazel")', True),
        ("WORKSPACE", 'local_repository(name = "ckb", path = "ckb")', False),
        ("WORKSPACE", 'http_archive(name = "rules_cc")', True),
    ],
)
def test_a_workspace_with_other_dependencies_gets_the_registry(tmp_path, file, text, expected):
    (tmp_path / file).write_text(text)
    assert uses_registry(tmp_path) is expected


def test_the_setting_decides_if_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("CKB_REGISTRY", "on")
    assert uses_registry(tmp_path)
    (tmp_path / "MODULE.bazel").write_text('bazel_dep(name = "rules_cc")')
    monkeypatch.setenv("CKB_REGISTRY", "off")
    assert not uses_registry(tmp_path)
    monkeypatch.setenv("CKB_REGISTRY", "maybe")
    with pytest.raises(SetupError, match="takes on, off or auto"):
        uses_registry(tmp_path)


@pytest.mark.parametrize(
    ("content", "version"),
    [(b"\xef\xbb\xbf7.7.1\r\n# a note\r\n", "7.7.1"), (b"", pins.BAZEL_VERSION)],
)
def test_the_version_is_the_workspaces(tmp_path, content, version):
    (tmp_path / "MODULE.bazel").touch()
    (tmp_path / ".bazelversion").write_bytes(content)
    assert bazel.component(tmp_path / "package").pins[0] == f"bazel =={version}"
