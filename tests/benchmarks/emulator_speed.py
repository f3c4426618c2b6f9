"""How many wave instructions the emulator runs in a second, with its checks. No GPU's speed."""

import os
from pathlib import Path
from statistics import median

from tests.support import emulated

PROGRAM = "tests/benchmarks/emulated_runs"
KERNELS = [
    ("gfx942", "fwd2d_f16_xdl_128x128x32"),
    ("gfx942", "fwd2d_f16_dl_64x64x8"),
    ("gfx1100", "fwd2d_f16_wmma_64x64x32"),
    ("gfx1100", "fwd2d_f16_dl_64x64x8"),
]
REPEATS = 3


def millions_a_second(arch, name, workload, cores):
    os.sched_setaffinity(0, cores)
    run = emulated.run(arch, PROGRAM, name, *workload)
    assert run.status == 0, run.output
    each_time = sum(launch["instructions"] for launch in run.launches) / 2
    cpu_seconds, elapsed = map(float, run.stdout.split())
    # CPU time, the kernel's included, leaves out what other processes take of the one core.
    return each_time / (cpu_seconds if len(cores) == 1 else elapsed) / 1e6


def main():
    os.chdir(Path(__file__).parents[2])  # The runfiles.
    cores = sorted(os.sched_getaffinity(0))
    columns = {
        "self-test, 1 core": ((), cores[:1]),
        "layer, 1 core": (["layer"], cores[:1]),
        f"layer, {len(cores)} cores": (["layer"], cores),
    }
    print("Millions of emulated wave instructions a second")
    print(" " * 35, *(f"{title:>18}" for title in columns))
    for arch, name in KERNELS:
        rates = (
            median(millions_a_second(arch, name, *column) for _ in range(REPEATS))
            for column in columns.values()
        )
        print(f"{arch:8} {name:26}", *(f"{rate:18.1f}" for rate in rates))


if __name__ == "__main__":
    main()
