"""The pinned ROCm: conda-forge's LLVM with Debian's hipcc, cut down to what actions need."""

import shutil
from pathlib import Path

from ckb_setup import conda, debian, pins, shared_libraries
from ckb_setup.cache import Component
from ckb_setup.process import run
from ckb_setup.toolchain import LLVM_TOOLS, describe, write_launcher

_HIPCC_LOADS = ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1")


def _fill(folder: Path, scratch: Path) -> None:
    versions = debian.unpack([*pins.HIP_FLOORS, *pins.HIPCC_LIBRARIES], scratch / "debian", scratch)
    for package, floor in pins.HIP_FLOORS.items():
        debian.require_at_least(package, versions[package], floor)
    conda.install(pins.LLVM + pins.SHARED_LIBRARIES, scratch / "conda")
    _copy_llvm(scratch / "conda", folder)
    _copy_hip(scratch / "debian/usr", folder)
    describe(folder, {package: versions[package] for package in pins.HIP_FLOORS})


def _copy_llvm(prefix: Path, folder: Path) -> None:
    tools = {name: prefix / "bin" / name for name in LLVM_TOOLS}
    compiler_libraries = shared_libraries.bundled_with(tools.values(), prefix)
    runtime = prefix / "lib/libamdhip64.so.6"
    for subfolder, files in {
        "llvm/bin": tools,
        "llvm/lib": compiler_libraries,
        "runtime": {runtime.name: runtime} | shared_libraries.bundled_with([runtime], prefix),
    }.items():
        (folder / subfolder).mkdir(parents=True)
        for name, path in files.items():
            run(prefix / "bin/llvm-strip", "--strip-debug", path, "-o", folder / subfolder / name)
    shutil.copytree(next(prefix.glob("lib/clang/*/include")), folder / "llvm/resource/include")
    shutil.copytree(prefix / "lib/amdgcn/bitcode", folder / "bitcode")


def _copy_hip(usr: Path, folder: Path) -> None:
    shutil.copytree(usr / "include/hip", folder / "hip/include/hip")
    shutil.copytree(usr / "share/hip", folder / "hip/share/hip")
    driver = folder / "driver"
    driver.mkdir()
    shutil.copy(usr / "bin/hipcc", driver)
    for name in _HIPCC_LOADS:
        shutil.copy(usr / "lib/x86_64-linux-gnu" / name, driver)
    # hipcc needs a newer glibc than the host may have, so it starts through its own loader.
    loader = '"$root/driver/ld-linux-x86-64.so.2" --library-path "$root/driver"'
    write_launcher(folder, f'{loader} "$root/driver/hipcc"')


_PINS = (*pins.LLVM, *pins.SHARED_LIBRARIES, pins.DEBIAN_SUITE, *pins.HIP_FLOORS.values())
ROCM = Component("rocm", _PINS, _fill)
