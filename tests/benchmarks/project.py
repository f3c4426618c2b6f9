"""A catalog of CK's instances in a scratch checkout, with no cache from any earlier build."""

import json
from contextlib import contextmanager

import ckb
from tests.support.remote import add_package
from tests.support.workspace import Workspace

# The benchmark's own launcher sets these. Bazel would take CKB_CK_ROOT for a user's own tree.
_UNSET = dict.fromkeys(("CKB_CK_ROOT", "LD_LIBRARY_PATH", "PYTHONPATH"), "")
_TAG = """
dev.catalog(name = "bench", srcs = ["//bench:catalog.yaml"], archs = {archs})
use_repo(dev, "bench")
"""
_TARGETS = """\
load("@bench//:targets.bzl", "ckb_targets")
load("//rules:defs.bzl", "ckb_library", "ckb_package")

ckb_targets()

ckb_library(name = "library", deps = {archs})

ckb_package(name = "package", library = ":library")
"""


class Project:
    def __init__(self, workspace):
        self.workspace = workspace
        self.outputs = workspace.root / "bazel-bin/bench"
        self._module = (workspace.root / "MODULE.bazel").read_text()
        add_package(workspace, "bench", "")
        (workspace.root / "user.bazelrc").write_text("common --disk_cache=\n")

    def write(self, instances, archs):
        root, archs = self.workspace.root, json.dumps(list(map(str, archs)))
        (root / "bench/catalog.yaml").write_text(ckb.dump(instances))
        (root / "bench/BUILD.bazel").write_text(_TARGETS.format(archs=archs))
        (root / "MODULE.bazel").write_text(self._module + _TAG.format(archs=archs))

    def bazel(self, *arguments):
        """Returns what it prints. It keeps no log of actions, which would take time."""
        process = self.workspace.start(*arguments)
        output, errors = process.communicate()
        assert process.returncode == 0, errors[-6000:]
        return output


@contextmanager
def project(folder):
    with Workspace.copy_of_checkout(folder / "ckb", env=_UNSET, startup=()) as workspace:
        yield Project(workspace)
