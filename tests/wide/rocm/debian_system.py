"""A whole Debian system with Debian's own ROCm, and a way to run commands inside it."""

from pathlib import Path

from ckb_setup import debian, pins
from ckb_setup.cache import Component
from ckb_setup.process import run
from tests.support.sandbox import bubblewrap

_PACKAGES = ("hipcc", "g++", "python3")


def _fill_system(folder, scratch):
    debian.unpack(["mmdebstrap"], scratch / "tool", scratch)
    # The host's settings may hold a proxy. Its hooks name programs that the new system lacks.
    settings = run("apt-config", "dump", "Acquire").splitlines()
    (scratch / "apt.conf").write_text("\n".join(s for s in settings if "IndexTargets" not in s))
    run(
        *(scratch / "tool/usr/bin/mmdebstrap", "--variant=apt", f"--include={','.join(_PACKAGES)}"),
        *(f"--aptopt={scratch / 'apt.conf'}", f"--keyring={debian.KEYRING}"),
        *(pins.DEBIAN_SUITE, folder, debian.mirror()),
    )


SYSTEM = Component("debian-rocm", (pins.DEBIAN_SUITE, *_PACKAGES), _fill_system)


def enter(*shared: Path):
    """What goes before a command to run it in that system, where it sees only these folders."""
    system = SYSTEM.install()
    command = [bubblewrap(), "--proc", "/proc", "--dev", "/dev"]
    for name in ("bin", "etc", "lib", "lib64", "usr"):
        command += ["--ro-bind", system / name, f"/{name}"]
    command += ["--tmpfs", "/tmp", "--setenv", "PATH", "/usr/bin"]
    for folder in shared:
        command += ["--bind", folder, folder]
    return command
