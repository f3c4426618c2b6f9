"""The libraries of a `launch_test`, and what their self-tests launch under the stand-in."""

import json
import math
import os
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

from ckb.model.arch import parse_arch
from ckb_actions.code_object import read_kernels
from tests import stand_in
from tests.support.toolchain import OBJDUMP, llvm

_STUB = re.compile(r"^define .*__device_stub__.*\n((?:.*\n)*?)\}", re.MULTILINE)
_ARGUMENT_SIZE = re.compile(r"@hipSetupArgument\(ptr \S+, i64 (\d+),")
_KERNEL = re.compile(r"@hipLaunchByPtr\(ptr @(\w+)\)")
_BUNDLE_HEADER = struct.Struct("<4sH2xI")  # magic, version, size


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    launches: list[stand_in.Launch]


@dataclass(frozen=True)
class Built:
    """One usable instance of one library, for one arch."""

    self_test: str
    entry: dict
    """Its entry in the manifest."""

    def __str__(self):
        return f"{Path(self.self_test).stem}-{self.entry['arch']}-{self.entry['name']}"

    def run(self, **variables):
        """Self-test it on a device of its arch."""
        return self_test(self.self_test, self.entry["arch"], self.entry["name"], **variables)

    def kernel(self, launch):
        """What the program's own fat binary holds under the launched name, if anything."""
        return _kernels(launch.module, launch.bundle_address, self.entry["arch"]).get(launch.kernel)

    def faults(self, launch):
        """Each way in which a launch would fail, or do nothing, on a real device."""
        kernel, family = self.kernel(launch), parse_arch(self.entry["arch"]).family
        if kernel is None:
            return ["missing"]
        threads = math.prod(launch.block)
        passed = _argument_sizes(self.entry["shard"])[launch.kernel]
        faults = {
            "empty": kernel.empty,
            "wave size": kernel.wave_size != family.wave_size,
            "block size": threads > kernel.max_block_size or threads % kernel.wave_size,
            "argument sizes": passed != kernel.argument_sizes,
            "LDS": kernel.lds_bytes + launch.shared_bytes > family.lds_bytes,
        }
        return [name for name, found in faults.items() if found]


def _paths(variable):
    return os.environ[variable].split()


BUILT = [
    Built(program, entry)
    for program, manifest in zip(_paths("SELF_TESTS"), _paths("MANIFESTS"), strict=True)
    for entry in json.loads(Path(manifest).read_bytes())["instances"]
    if entry["usable"]
]


@cache
def self_test(program, arch, *arguments, **variables):
    """Run a self-test program under the stand-in, which poses as `arch`."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "launches")
        result = subprocess.run(
            [program, *arguments],
            env=stand_in.environment(os.environ["STAND_IN"], arch, log) | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return Run(result.returncode, result.stdout, stand_in.read_launches(log))


def check_launches(built):
    """The instance runs, all its launches are sound, and none of it is taken for a pass."""
    run = built.run()
    # CK's backward-weight DL op prints its descriptors at every launch.
    *verdicts, summary = (line for line in run.output.splitlines() if not line.startswith("arg."))
    assert (run.status, summary) == (1, f"0 of 1 instances passed on {built.entry['arch']}")
    for verdict in verdicts:
        assert re.match(r"FAIL .*: [1-9]\d* of \d+ elements are wrong", verdict), verdict
    assert len(run.launches) >= len(verdicts) > 0

    listed = {kernel["name"] for kernel in built.entry["kernels"]}
    for launch in run.launches:
        assert not built.faults(launch), (built.faults(launch), launch)
        assert launch.kernel in listed
    kernels = [built.kernel(launch) for launch in run.launches]
    uses_matrix_unit = any(each.mfma_instructions or each.wmma_instructions for each in kernels)
    assert uses_matrix_unit == (built.entry["kind"] not in ("dl", "reference"))


@cache
def _kernels(module, address, arch):
    with Path(module).open("rb") as file, tempfile.TemporaryDirectory() as folder:
        file.seek(next(ELFFile(file).address_offsets(address)))
        rest = file.read()
        magic, version, size = _BUNDLE_HEADER.unpack_from(rest)
        assert (magic, version) == (b"CCOB", 2)
        bundle, code_object = Path(folder, "bundle"), Path(folder, "code_object")
        bundle.write_bytes(rest[:size])
        llvm(
            "clang-offload-bundler",
            *("-unbundle", "-type=o", f"-targets=hipv4-amdgcn-amd-amdhsa--{arch}"),
            *(f"-input={bundle}", f"-output={code_object}"),
        )
        return {kernel.name: kernel for kernel in read_kernels(code_object, OBJDUMP)}


@cache
def _argument_sizes(shard):
    """What the host passes to each kernel. Only HIP's older launch API spells the sizes out."""
    source = next(path for path in map(Path, _paths("HOST_IR")) if path.stem == shard)
    return {
        _KERNEL.search(body)[1]: tuple(map(int, _ARGUMENT_SIZE.findall(body)))
        for body in _STUB.findall(source.read_text())
    }
