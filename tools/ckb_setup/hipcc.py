"""Debian's hipcc, for the hosts that can fetch it. It only starts clang."""

import hashlib
import shutil
from pathlib import Path

from ckb_setup import conda, debian, pins
from ckb_setup.process import SetupError, run

_LOADER = "ld-linux-x86-64.so.2"
_GLIBC = (_LOADER, "libc.so.6", "libdl.so.2", "libm.so.6")

COMMAND = (
    f'"$root/driver/{_LOADER}" --library-path "$root/driver:$root/llvm/lib" "$root/driver/hipcc"'
)


def add_to(rocm: Path, scratch: Path) -> None:
    """Fill the folder `driver`, or raise SetupError and leave none."""
    debian.unpack(["hipcc"], scratch / "debian", scratch)
    program = scratch / "debian/usr/bin/hipcc"
    if hashlib.sha256(program.read_bytes()).hexdigest() != pins.HIPCC_SHA256:
        raise SetupError(f"Debian's hipcc is no longer the pinned build of {pins.HIPCC_VERSION}.")
    conda.install(pins.HIPCC_GLIBC, scratch / "conda")
    glibc = scratch / "conda/x86_64-conda-linux-gnu/sysroot/lib64"
    # This glibc refuses a processor from before x86-64-v3. The original is tried, since a fresh
    # copy is "busy" for as long as another thread's child holds it open.
    run(glibc / _LOADER, "--library-path", glibc, glibc / "libc.so.6")
    driver = scratch / "driver"
    driver.mkdir()
    shutil.copy(program, driver)
    for name in _GLIBC:
        shutil.copy(glibc / name, driver)
    driver.rename(rocm / "driver")
