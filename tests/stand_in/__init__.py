"""Runs programs under the stand-in HIP runtime, which records launches and computes nothing."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from ckb.model.arch import parse_arch


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: list[int]
    block: list[int]
    shared_bytes: int
    stream: int
    module: str
    """The executable or shared library that registered the kernel."""
    bundle_address: int
    """The virtual address, in that file, of the offload bundle that it came with."""


def environment(library, arch, log=None):
    """The environment in which `library` poses as `arch`, or as no GPU if that is None."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("CKB_STAND_IN_")}
    variables["LD_PRELOAD"] = str(Path(library).absolute())
    if arch is not None:
        variables["CKB_STAND_IN_ARCH"] = arch
        variables["CKB_STAND_IN_WAVE_SIZE"] = str(parse_arch(arch).family.wave_size)
    if log is not None:
        variables["CKB_STAND_IN_LOG"] = str(log)
    return variables


def read_launches(log):
    lines = log.read_text().splitlines() if log.exists() else []
    return [Launch(**json.loads(line)) for line in lines]
