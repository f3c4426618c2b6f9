"""Set-up from an empty cache, by a user who is not root, on Debian's python3 without pip."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.sandbox import registry_settings
from tests.support.workspace import Workspace

NOBODY = 65534
BAZEL = ("tools/bazel", "--batch", "--host_jvm_args=-XX:TieredStopAtLevel=1")
# This needs every component, and compiles the least.
BUILD = (*BAZEL, "build", "//:fwd2d_f32_reference.gfx1101")


class User:
    def __init__(self, home):
        self.checkout = Workspace.copy_of_checkout(home / "ckb").root
        self.cache = home / ".cache/ckb"
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", home / "v"], check=True)
        self.identity = {}
        if os.geteuid() == 0:
            subprocess.run(["chown", "-Rh", f"{NOBODY}:{NOBODY}", home], check=True)
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self.env = registry_settings() | {"HOME": str(home), "PATH": f"{home}/v/bin:/usr/bin:/bin"}

    def start(self, program, *arguments, before=()):
        return subprocess.Popen(
            [*before, self.checkout / program, *arguments],
            cwd=self.checkout / "tests/consumer",
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **self.identity,
        )

    def installed(self):
        return sorted(path.name.rpartition("-")[0] for path in self.cache.glob("tools/*"))


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output[-6000:]
    return output


@pytest.fixture
def user():
    home = Path(tempfile.mkdtemp())  # pytest's own folders are closed to other users
    yield User(home)
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    shutil.rmtree(home)


def test_set_up_survives_a_kill_and_a_race_and_then_needs_no_network(user):
    killed = user.start("tools/bazel", "--version")
    assert any("fetching from conda-forge" in line for line in killed.stdout)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    assert user.installed() == ["pip", "rattler"]

    racers = [user.start("tools/bazel", "--version") for _ in range(2)]
    outputs = [finish(racer) for racer in racers]
    assert sorted("installing bazel" in output for output in outputs) == [False, True]
    assert all("bazel 9" in output for output in outputs)

    finish(user.start(*BUILD, "--nobuild"))
    assert {"ck", "python", "rocm", "sysroot"} < set(user.installed())
    assert not [path for path in user.cache.glob("partial/*") if path.is_dir()]

    # With no output base, every repository is fetched again.
    finish(user.start(*BAZEL, "clean", "--expunge"))
    offline = finish(user.start(*BUILD, before=("unshare", "--map-current-user", "--net")))
    assert "Build completed successfully" in offline
    assert "ckb: installing" not in offline
