"""Where pip is looked for. tests/wide/install runs those of real systems."""

import sys

import pytest

from ckb_setup import host_pip
from ckb_setup.process import SetupError


@pytest.fixture(autouse=True)
def bare_host(tmp_path, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    monkeypatch.setattr("sysconfig.get_path", lambda _: tmp_path / "stdlib")
    monkeypatch.setattr(host_pip, "SHARED_FOLDER", tmp_path / "share")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def add(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


def test_the_pip_that_best_fits_this_python_is_taken(tmp_path):
    program = add(tmp_path / "bin/pip3")
    assert host_pip.command(tmp_path) == (str(program),)

    add(tmp_path / "share/python3-wheels/pip-9.0.3-py2.py3-none-any.whl")
    shared = add(tmp_path / "share/python39-wheels/pip-20.2.4-py2.py3-none-any.whl")
    assert host_pip.command(tmp_path) == (sys.executable, shared / "pip")

    bundled = add(tmp_path / "stdlib/ensurepip/_bundled/pip-20.1-py3-none-any.whl")
    assert host_pip.command(tmp_path) == (sys.executable, bundled / "pip")


def test_a_host_with_none_is_told_to_get_pip_and_not_a_rocm(tmp_path):
    with pytest.raises(SetupError, match="has no pip") as caught:
        host_pip.command(tmp_path)
    assert "Install python3-pip" in caught.value.remedy
    assert "ROCM_PATH" not in str(caught.value)
