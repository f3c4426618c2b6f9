"""How the pinned ROCm's parts come together. tests/wide/install fetches the real ones."""

import threading
from functools import partial

import pytest

from ckb_setup import hipcc, rocm
from ckb_setup.process import SetupError

PARTS = {
    "llvm": (rocm, "_add_llvm"),
    "headers": (rocm, "_add_hip_headers"),
    "hipcc": (hipcc, "add_to"),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs with parts that each wait until all have started, and gives the driver's name."""
    monkeypatch.setenv("CKB_CACHE_DIR", str(tmp_path))
    described = {}
    monkeypatch.setattr(rocm, "describe", lambda _, versions: described.update(versions))

    def install(failing=None):
        all_started = threading.Barrier(len(PARTS), timeout=60)

        def fetch(name, *_):
            all_started.wait()
            if name == failing:
                raise SetupError(f"no {name}")

        for name, part in PARTS.items():
            monkeypatch.setattr(*part, partial(fetch, name))
        rocm.ROCM.install()
        return described["driver"]

    return install


def test_the_parts_are_fetched_at_once(install):
    assert install() == "hipcc"


def test_without_hipcc_clang_is_called_and_the_user_is_told(install, capsys):
    assert install(failing="hipcc") == "clang++"
    assert "without hipcc, for the same machine code: no hipcc\n" in capsys.readouterr().err


@pytest.mark.parametrize("part", ["llvm", "headers"])
def test_without_another_part_nothing_is_installed(install, part):
    with pytest.raises(SetupError, match=f"no {part}"):
        install(failing=part)
    assert not rocm.ROCM.is_installed
