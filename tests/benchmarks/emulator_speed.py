"""How many wave instructions the emulator runs in a second, with its checks. No GPU's speed."""

import os
from statistics import median

from tests.support import emulated

PROGRAM = "tests/benchmarks/one_layer"
KERNELS = [
    ("gfx942", "fwd2d_f16_xdl_128x128x32"),
    ("gfx942", "fwd2d_f16_dl_64x64x8"),
    ("gfx1100", "fwd2d_f16_wmma_64x64x32"),
    ("gfx1100", "fwd2d_f16_dl_64x64x8"),
]
REPEATS = 3


def millions_a_second(arch, name, cores):
    os.sched_setaffinity(0, cores)
    run = emulated.run(arch, PROGRAM, name)
    assert run.status == 0, run.output
    return run.launches[-1]["instructions"] / float(run.stdout.split()[0]) / 1e6


def main():
    cores = sorted(os.sched_getaffinity(0))
    print(f"Millions of emulated wave instructions a second, on 1 core and on {len(cores)}")
    for arch, name in KERNELS:
        rates = (
            median(millions_a_second(arch, name, chosen) for _ in range(REPEATS))
            for chosen in (cores[:1], cores)
        )
        print(f"{arch:8} {name:26}", *(f"{rate:6.1f}" for rate in rates))


if __name__ == "__main__":
    main()
