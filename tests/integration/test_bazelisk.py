"""With bazelisk as `bazel`, the plain command goes through .bazelversion and the wrapper."""

import hashlib
import json
import shutil
import subprocess

from ckb_setup import bazel
from tests.support.workspace import CHECKOUT, Workspace


def seed(home, version, binary):
    """Bazelisk wants its own download of Bazel before it hands over, so give it one."""
    digest = hashlib.sha256(binary.read_bytes()).hexdigest()
    (home / "downloads/metadata/bazelbuild").mkdir(parents=True)
    (home / f"downloads/metadata/bazelbuild/bazel-{version}-linux-x86_64").write_text(digest)
    (home / f"downloads/sha256/{digest}/bin").mkdir(parents=True)
    shutil.copy(binary, home / f"downloads/sha256/{digest}/bin/bazel")


def test_plain_bazel_builds_a_library(tmp_path):
    npm = ["npm", "install", "--no-audit", "--no-fund", "--prefix", tmp_path]
    subprocess.run([*npm, "@bazel/bazelisk@1.28.1"], check=True)
    version = (CHECKOUT / ".bazelversion").read_text().strip()
    seed(tmp_path / "home", version, bazel.component(CHECKOUT).install() / "bin/bazel-real")

    with Workspace.copy_of_checkout(
        tmp_path / "checkout",
        wrapper=tmp_path / "node_modules/.bin/bazel",
        env={"BAZELISK_HOME": str(tmp_path / "home")},
    ) as workspace:
        workspace.bazel("build", "//kernels:gfx942")
        outputs = workspace.root / "bazel-bin/kernels/gfx942"
        manifest = json.loads((outputs / "manifest.json").read_text())
        assert "xdl" in {instance["kind"] for instance in manifest["instances"]}
        assert (outputs / "libckb.a").read_bytes().startswith(b"!<arch>")
