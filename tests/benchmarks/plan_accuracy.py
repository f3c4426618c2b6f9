"""Builds a seeded sample of the library's shards, and compares their cost with `ckb plan`'s."""

import contextlib
import os
import random
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import ckb
from ckb.model.arch import parse_arch
from ckb.plan.estimate import estimate
from ckb.plan.policy import decide
from ckb.plan.shards import make_shards
from tests.benchmarks import results
from tests.benchmarks.meter import TICKS_A_SECOND, Meter, kilobytes, sampling
from tests.benchmarks.project import project
from tests.benchmarks.workloads import library

ARCH = parse_arch("gfx942")
# clang runs a device pass in a child process, and a host pass in its own.
_COMPILE = re.compile(
    r"clang\+\+\0(?:-cc1\0-triple\0(amdgcn)|.*--cuda-host-only).*/(\w+?)(?:_fnuz)?\.cpp\0",
    re.DOTALL,
)


class Compiles:
    """The CPU time and peak memory of each running compile, as last seen."""

    def __init__(self):
        self.seen = defaultdict(dict)

    def take_sample(self):
        for process in Path("/proc").glob("[0-9]*"):
            # A process may end at any point.
            with contextlib.suppress(OSError, TypeError):
                if not (found := _COMPILE.search(os.fsdecode((process / "cmdline").read_bytes()))):
                    continue
                device, shard = found.groups()
                ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
                self.seen[shard]["device" if device else "host"] = {
                    "cpu_seconds": sum(map(int, ticks)) / TICKS_A_SECOND,
                    "memory_mb": kilobytes((process / "status").read_text(), "VmHWM") // 1024,
                }


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--shards", type=int, default=30, help="how many (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("options", nargs="*", metavar="-- OPTION", help="options for Bazel")
    options = parser.parse_args()

    usable = [each for each in library().instances if decide(each, ARCH).usable]
    shards = random.Random(options.seed).sample(
        make_shards(usable, ckb.Policy.DEFAULT), options.shards
    )
    compiles = Compiles()
    with tempfile.TemporaryDirectory() as folder, project(Path(folder)) as scratch:
        scratch.write(usable, [ARCH])
        # These targets include the inspection, which fails unless every instance has a real kernel.
        targets = [f"//bench:{each.instances[0].name}.{ARCH}" for each in shards]
        with sampling(compiles.take_sample):
            usage = Meter().measure(scratch.bazel, "build", *options.options, *targets)

    rows = [
        {
            "name": each.name,
            "instances": len(each.instances),
            "planned": vars(each.cost),
            **compiles.seen[each.name],
        }
        for each in shards
    ]
    for row in rows:
        results.say(str(row))
    planned = sum(estimate(each.instances, [ARCH]).cpu_seconds for each in shards)
    measured = sum(row[side]["cpu_seconds"] for row in rows for side in ("device", "host"))
    totals = {"planned_cpu_seconds": round(planned), "measured_cpu_seconds": round(measured)}
    results.publish(totals | {"build": usage, "shards": rows}, options.json)


if __name__ == "__main__":
    main()
