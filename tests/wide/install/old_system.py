"""The least that ckb asks of a host: glibc 2.28, a shell's tools and Python 3.9.

The C library is AlmaLinux 8's own, which conda-forge repackages. There is no apt, no installed pip,
no compiler and no C++ library. The user is not root, and has no name and no home.
"""

import os
import shutil
import subprocess
from pathlib import Path

from ckb_setup import conda
from ckb_setup.cache import Component
from tests.support.sandbox import bubblewrap, registry_settings
from tests.support.workspace import QUICK_JVM

_PACKAGES = (
    *("sysroot_linux-64 ==2.28", "python 3.9.*"),
    *("bash", "coreutils", "findutils", "grep", "sed"),
)
_PREFIX = Path("/opt/base")
_FOR_THE_NETWORK = ("/etc/hosts", "/etc/resolv.conf", "/etc/ssl")
_UID = "4321"


def _fill(root, _):
    prefix = root / _PREFIX.relative_to("/")
    conda.install(_PACKAGES, prefix, home=_PREFIX)
    glibc = prefix / "x86_64-conda-linux-gnu/sysroot"
    (root / "usr/bin").mkdir(parents=True)
    (glibc / "lib64").rename(root / "usr/lib64")
    (glibc / "usr/bin/ldd").rename(root / "usr/bin/ldd")
    shutil.rmtree(glibc.parent)
    # Every distribution has this beside glibc, and manylinux wheels count on it.
    shutil.copy(prefix / "lib/libgcc_s.so.1", root / "usr/lib64")
    for program in (prefix / "bin").iterdir():
        (root / "usr/bin" / program.name).symlink_to(_PREFIX / "bin" / program.name)
    (root / "usr/bin/sh").symlink_to("bash")


_ROOT = Component("old-system", _PACKAGES, _fill)


class OldSystem:
    """That system, with two folders of this machine as its /work and /tmp."""

    def __init__(self, folder):
        self.work, self.tmp = folder / "work", folder / "tmp"
        self.work.mkdir()
        self.tmp.mkdir()
        (folder / "bazelrc").write_text(f"startup {QUICK_JVM}\n")
        root = _ROOT.install()
        self._enter = [
            *(bubblewrap(), "--unshare-user", "--uid", _UID, "--gid", _UID),
            # A server that outlived its command would keep that command's view of the files.
            *("--unshare-pid", "--die-with-parent"),
            *("--ro-bind", root / "usr", "/usr", "--ro-bind", root / "opt", "/opt"),
            *("--symlink", "usr/bin", "/bin", "--symlink", "usr/lib64", "/lib64"),
            *(word for path in _FOR_THE_NETWORK for word in ("--ro-bind-try", path, path)),
            *("--ro-bind", folder / "bazelrc", "/etc/bazel.bazelrc"),
            *("--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys"),
            *("--bind", self.work, "/work", "--bind", self.tmp, "/tmp"),
        ]

    def shell(self, script, *options, status=0, **variables):
        """Run commands in /work, and return all that they print. `options` are bubblewrap's."""
        result = subprocess.run(
            [*self._enter, *options, "--remount-ro", "/", "--chdir", "/work", "sh", "-ec", script],
            env=registry_settings() | {"PATH": os.defpath} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        print(f"$ {script}\n{result.stdout}")
        assert result.returncode == status
        return result.stdout
