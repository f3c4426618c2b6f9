"""Minimal stand-ins for the modules that Bazel itself depends on, so that it needs no registry."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

_PLATFORMS_MODULE = """\
module(name = "platforms")

use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
"""
_FILEGROUP_MACRO = """\
def sh_binary(name, srcs = [], **_):
    native.filegroup(name = name, srcs = srcs)
"""
_EMPTY_EXTENSION = "{} = module_extension(lambda _: None)\n"
# What Bazel's built-in packages load during build, test, run and mod.
_CONTENTS = {
    "platforms/MODULE.bazel": _PLATFORMS_MODULE,
    "platforms/BUILD": "",
    "rules_shell/shell/sh_binary.bzl": _FILEGROUP_MACRO,
    "rules_java/java/extensions.bzl": _EMPTY_EXTENSION.format("toolchains"),
    "buildozer/buildozer_binary.bzl": _EMPTY_EXTENSION.format("buildozer_binary"),
}
_COVERAGE_REPOSITORY = "bazel_tools+remote_coverage_tools_extension+remote_coverage_tools"
_COVERAGE_BUILD = """\
package(default_visibility = ["//visibility:public"])

filegroup(name = "coverage_report_generator")

filegroup(name = "lcov_merger")
"""


def write(install_base: Path, folder: Path) -> None:
    """Write one folder for each dependency of Bazel's built-in module."""
    built_in = (install_base / "embedded_tools/MODULE.bazel").read_text()
    # Overriding a dependency that only raises a version floor (repo_name = None) is an error.
    names = re.findall(r'^bazel_dep\(name = "([^"]+)"(?!.*repo_name = None)', built_in, re.M)
    for name in names:
        _put(folder / name / "MODULE.bazel", f'module(name = "{name}")\n')
    shutil.copytree(install_base / "platforms", folder / "platforms", dirs_exist_ok=True)
    for path, text in _CONTENTS.items():
        if Path(path).parts[0] in names:
            _put(folder / path, text)
            (folder / path).with_name("BUILD").touch()
    _put(folder / "coverage/BUILD", _COVERAGE_BUILD)
    _put(folder / "coverage/REPO.bazel", "")


def options(folder: Path) -> Iterator[str]:
    """The Bazel options that put the stand-ins in the registry's place."""
    yield "--lockfile_mode=off"
    yield f"--registry={folder.as_uri()}"
    yield f"--override_repository={_COVERAGE_REPOSITORY}={folder / 'coverage'}"
    for module in sorted(folder.glob("*/MODULE.bazel")):
        yield f"--override_module={module.parent.name}={module.parent}"


def _put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
