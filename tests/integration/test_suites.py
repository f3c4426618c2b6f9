"""`.ci/run --all` leaves out no test."""

import ast
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import PurePath

import pytest

from tests.support.workspace import CHECKOUT

# It stands in for tools/bazel and tools/dev. Its answer to a query is the query.
RECORDER = """\
#!/bin/sh
if [ "$1" = query ]; then echo "$2"; else echo "${0##*/} $*" >> calls; fi
[ "$2" != //tests:smoke ] || [ -z "$FAIL" ]
"""


@pytest.fixture
def run(tmp_path):
    """Runs .ci/run, and returns its status and the tools' command lines."""
    shutil.copytree(CHECKOUT / ".ci", tmp_path / ".ci")
    (tmp_path / "tools").mkdir()
    for tool in ("bazel", "dev"):
        (tmp_path / "tools" / tool).write_text(RECORDER)
        (tmp_path / "tools" / tool).chmod(0o755)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)

    def run(*arguments, fail=""):
        command = ["env", f"FAIL={fail}", tmp_path / ".ci/run", *arguments]
        status = subprocess.run(command, capture_output=True).returncode
        return status, [line.split() for line in (tmp_path / "calls").read_text().splitlines()]

    return run


def is_in_a_bazel_test(file):
    package = next(each for each in file.parents if (CHECKOUT / each / "BUILD.bazel").exists())
    patterns = (
        text.value.replace("**/", "")
        for call in ast.walk(ast.parse((CHECKOUT / package / "BUILD.bazel").read_text()))
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("_test")
        for keyword in call.keywords
        if keyword.arg == "srcs"
        for text in ast.walk(keyword.value)
        if isinstance(text, ast.Constant)
    )
    return any(fnmatch(file.relative_to(package), pattern) for pattern in patterns)


def left_out(files, calls):
    folders = [word for call in calls if call[:2] == ["dev", "pytest"] for word in call]
    return [
        file
        for file in files
        if not any(map(file.is_relative_to, folders)) and not is_in_a_bazel_test(file)
    ]


def test_every_test_file_is_run(run):
    status, calls = run("--all")
    files = [path.relative_to(CHECKOUT) for path in CHECKOUT.glob("tests/**/test_*.py")]
    assert status == 0
    assert any(call[:2] == ["bazel", "test"] and "tests(//...)" in call for call in calls)
    assert left_out(files, calls) == []

    strays = [PurePath("tests/wide/new/test_new.py"), PurePath("tests/wide/hip/test_new.py")]
    assert left_out(strays, calls) == strays


def test_a_failure_hides_no_later_suite(run):
    status, calls = run("--all", fail="yes")
    assert status == 1
    assert "tests/wide/rocm" in calls[-2]
