"""The real installers refuse a file that is not the one in the lock."""

import pytest

from ckb_setup import conda, lock, pins, pypi
from ckb_setup.process import SetupError

OTHER = "0" * 64


def test_a_conda_package_with_another_hash_is_refused(tmp_path, monkeypatch):
    [zlib] = [file for file in lock.hashes(pins.SHARED_LIBRARIES) if "/libzlib-" in file]
    monkeypatch.setattr(lock, "hashes", lambda _: {zlib: OTHER})
    with pytest.raises(SetupError, match="hash mismatch"):
        conda.install(["libzlib"], tmp_path)
    assert not (tmp_path / "lib").exists()


def test_a_wheel_with_another_hash_is_refused(tmp_path, monkeypatch):
    [mdurl] = [each for each in pins.PYTHON_PACKAGES if each.startswith("mdurl==")]
    monkeypatch.setattr(lock, "hashes", lambda _: {mdurl: OTHER})
    with pytest.raises(SetupError, match="DO NOT MATCH THE HASHES"):
        pypi.install([mdurl], tmp_path)
    assert not list(tmp_path.iterdir())
