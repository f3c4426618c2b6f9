"""Generation leaves exactly the current files, and touches no others."""

import pytest

from ckb.emit import write_folder
from ckb.errors import CkbError


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_stale_files_go_and_the_users_stay(tmp_path):
    write_folder(tmp_path, {"host/old.cpp": "1", "gfx90a/BUILD": "2"})
    (tmp_path / "host/notes.txt").write_text("mine")
    write_folder(tmp_path, {"host/new.cpp": "3"})
    assert contents(tmp_path) == {"host/new.cpp": "3", "host/notes.txt": "mine"}
    assert not (tmp_path / "gfx90a").exists()


def test_a_file_of_the_users_is_never_overwritten(tmp_path):
    (tmp_path / "BUILD.bazel").write_text("mine")
    with pytest.raises(CkbError, match="ckb didn't write it"):
        write_folder(tmp_path, {"a.cpp": "", "BUILD.bazel": ""})
    assert contents(tmp_path) == {"BUILD.bazel": "mine"}


@pytest.mark.parametrize("name", ["../elsewhere/a.cpp", "link/a.cpp"])
def test_nothing_is_written_outside(tmp_path, name):
    for folder in ("out", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(CkbError, match="leads out"):
        write_folder(tmp_path / "out", {name: ""})
    assert contents(tmp_path / "elsewhere") == {}
