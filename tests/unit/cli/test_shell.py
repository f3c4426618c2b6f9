"""Help and completion."""

import os
import subprocess
import sys

import pytest

from ckb.cli import commands, main
from tests.support.catalogs import run_ckb


def test_help_lists_every_command_and_imports_none():
    script = "import sys, ckb.cli; ckb.cli.main(['-h'], standalone_mode=False); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert all(f"\n  {name} " in printed for name in main.list_commands(None))
    assert "Check catalogs against CK's constraints" in printed
    assert not {"pydantic", "yaml", "jinja2", "rich"} & set(printed.split())


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_help(command):
    usage, summary, *_ = run_ckb(command, "-h").stdout.split("\n\n")
    assert usage.startswith(f"Usage: ckb {command} ")
    assert summary.split() == commands.SUMMARIES[command].split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ckb val", ["plain,validate"]),
        ("ckb list --from", ["plain,--from-ck"]),
        ("ckb list --arch gfx95", ["plain,gfx950"]),
        ("ckb list --arch gfx942,gfx95", ["plain,gfx942,gfx950"]),
        ("ckb list --arch nonsense --type BF", ["plain,bf16", "plain,bf8"]),
        ("ckb list --policy c", ["plain,capability"]),
        ("ckb validate co", ["file,co"]),
        ("ckb nonsense --j", []),
    ],
)
def test_completion(line, expected):
    last = str(line.count(" "))
    result = run_ckb(env={"_CKB_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": last})
    assert result.stdout.split() == expected


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_script_asks_ckb(shell):
    assert f"_CKB_COMPLETE={shell}_complete" in run_ckb("completion", shell).stdout
