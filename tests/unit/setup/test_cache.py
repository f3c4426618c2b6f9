import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ckb_setup
from ckb_setup import cleaning
from ckb_setup.cache import Component, cache_dir
from ckb_setup.process import SetupError

# Installs a component of two files, and waits between them for a line of input.
INSTALLER = """
from ckb_setup.cache import Component

def fill(folder, scratch):
    (folder / "first").touch()
    print(folder, flush=True)
    input()
    (folder / "second").touch()

Component("tool", ("1",), fill).install()
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CKB_CACHE_DIR", str(tmp_path))


def start_installer():
    return subprocess.Popen(
        [sys.executable, "-BS", "-c", INSTALLER],
        env=os.environ | {"PYTHONPATH": str(Path(ckb_setup.__file__).parents[1])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def tool(fill=None):
    return Component("tool", ("1",), fill)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_second_installer_waits_and_uses_the_first_ones_work():
    first = start_installer()
    first.stdout.readline()
    second = start_installer()
    assert "waiting for another process" in second.stderr.readline()
    assert not tool().path.exists()

    first.communicate("\n")
    assert second.communicate() == ("", "")
    assert (first.returncode, second.returncode) == (0, 0)
    assert names(tool().path) == [".component", "first", "second"]


def test_nothing_of_a_killed_installer_or_its_children_is_published():
    killed = start_installer()
    abandoned = Path(killed.stdout.readline().strip())
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    assert not tool().path.exists()

    def fill(folder, scratch):
        (abandoned / "written by an orphan").mkdir(parents=True)
        (folder / "whole").touch()

    assert names(tool(fill).install()) == [".component", "whole"]
    assert [path for path in (cache_dir() / "partial").iterdir() if path.is_dir()] == []


@pytest.mark.parametrize("failure", [SetupError("no network"), KeyboardInterrupt()])
def test_a_failure_leaves_no_files(failure):
    def fill(folder, scratch):
        (folder / "half").touch()
        raise failure

    with pytest.raises(type(failure)):
        tool(fill).install()
    assert [path.suffix for path in cache_dir().rglob("*") if path.is_file()] == [".lock"]


def test_a_full_disk_is_named_with_its_remedy():
    with pytest.raises(SetupError, match="No space left on device\nMake room"):
        tool(lambda *_: Path("/dev/full").write_bytes(b"x")).install()


def test_a_read_only_cache_serves_what_it_has_and_names_the_remedy_for_the_rest(monkeypatch):
    folder = tool(lambda *_: None).install()
    monkeypatch.setattr(os, "access", lambda *_: False)  # No mode stops root.
    assert tool().install() == folder
    with pytest.raises(SetupError, match=f"Set CKB_CACHE_DIR .* copy {folder.parent} into it"):
        Component("other", (), None).install()


def test_with_no_home_the_cache_must_be_named(tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert cache_dir() == tmp_path
    monkeypatch.delenv("CKB_CACHE_DIR")
    with pytest.raises(SetupError, match=r"no home folder.*\nSet CKB_CACHE_DIR"):
        cache_dir()


def test_cleaning_is_refused_during_a_set_up():
    installer = start_installer()
    installer.stdout.readline()
    with pytest.raises(SetupError, match="a build or a set-up is using"):
        cleaning.clean()
    installer.communicate("\n")
    assert names(tool().path) == [".component", "first", "second"]


def test_an_installed_component_is_not_filled_again_until_its_pins_change():
    folder = tool(lambda *_: None).install()
    assert tool(lambda *_: pytest.fail("filled again")).install() == folder
    assert not Component("tool", ("2",), None).path.exists()
    assert not Component("tool", ("1",), None, revision=2).path.exists()
