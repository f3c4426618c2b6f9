import pytest

from ckb_setup import bazel, pins


@pytest.mark.parametrize(
    ("content", "version"),
    [(b"\xef\xbb\xbf7.7.1\r\n# a note\r\n", "7.7.1"), (b"", pins.BAZEL_VERSION)],
)
def test_the_version_is_the_workspaces(tmp_path, monkeypatch, content, version):
    monkeypatch.delenv("USE_BAZEL_VERSION", raising=False)
    (tmp_path / "MODULE.bazel").touch()
    (tmp_path / ".bazelversion").write_bytes(content)
    assert bazel.component(tmp_path / "package").pins[0] == f"bazel =={version}"
