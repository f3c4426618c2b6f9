"""The real process, with streams that fail, input with no end, and little memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ckb
from tests.support.catalogs import run_ckb


def shell(line):
    tools = Path(ckb.__file__).absolute().parents[1]
    script = f'ckb() {{ "$PYTHON" -Bm ckb "$@"; }}; ulimit -v 1000000; {line}'
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(tools)}
    result = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True)
    return result.returncode, result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ckb --help >/dev/full", "No space left on device"),
        ("ckb list --help >/dev/full", "No space left on device"),
        ("ckb import conv.yaml >/dev/full", "No space left on device"),
        ("ckb --version >&-", "Bad file descriptor"),
    ],
)
def test_lost_output_is_an_error(line, cause):
    assert shell(line) == (1, f"ckb: standard output: {cause}.\n")


def test_closed_streams_do_no_harm_where_none_is_needed():
    assert shell("ckb import conv.yaml --out copy.yaml <&- >&- 2>&-") == (0, "")
    assert ckb.load("copy.yaml") == ckb.load("conv.yaml")


def test_a_reader_that_has_had_enough_ends_it_quietly():
    assert shell("ckb schema | true") == (0, "")


@pytest.mark.parametrize("command", ["report", "validate", "import"])
def test_endless_input_is_refused(command):
    status, message = shell(f"ckb {command} /dev/zero")
    assert status == 1
    assert "Traceback" not in message
    assert "/dev/zero" in message


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory"),
        (OSError(28, "No space left on device", "out/a.cpp"), "out/a.cpp: No space left"),
        (KeyboardInterrupt(), "Aborted"),
    ],
)
def test_only_bad_input_gets_the_status_that_bazel_remembers(monkeypatch, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr("ckb.cli.commands.generate.write_folder", fail)
    arguments = ("--bad-input-status=65", "generate", "--out=out")
    assert run_ckb(*arguments, "absent.yaml").exit_code == 65
    result = run_ckb(*arguments, "conv.yaml")
    assert result.exit_code == 1
    assert message in result.stderr
