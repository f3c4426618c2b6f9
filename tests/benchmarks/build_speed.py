"""Builds the same instances with ckb and as CK does, and compares the times and the kernels."""

import sys
import tempfile
from pathlib import Path

from ckb.model.arch import parse_archs
from tests.benchmarks import machine_code, results
from tests.benchmarks.builders import Baseline, Ckb
from tests.benchmarks.meter import Meter
from tests.benchmarks.project import project
from tests.benchmarks.workloads import WORKLOADS

# Each case starts from the build of the one before.
CASES = {
    "cold": lambda builder: builder.choose(parse_archs("gfx90a gfx942")),
    "edit_tile": lambda builder: builder.edit_tile(),
    "add_arch": lambda builder: builder.choose(parse_archs("gfx90a gfx942 gfx908")),
}


def run_cases(builder, cases):
    """The figures of each case, and its kernels."""
    meter, figures, kernels = Meter(), {}, {}
    for case in cases:
        CASES[case](builder)
        usage = meter.measure(builder.build)
        figures[case] = vars(usage) | {"library_bytes": builder.library.stat().st_size}
        kernels[case] = machine_code.kernels(builder.objects())
        results.say(f"  {type(builder).__name__} {case}: {figures[case]}")
    return figures, kernels


def compare(workload, cases, folder):
    with project(folder) as scratch:
        ours, our_kernels = run_cases(Ckb(workload, scratch), cases)
    theirs, their_kernels = run_cases(Baseline(workload, folder / "baseline"), cases)

    assert their_kernels["cold"] not in (set(), their_kernels.get("edit_tile"))

    def ratio(case, figure):
        return round(ours[case][figure] / theirs[case][figure], 3)

    return {
        "files": len(workload.sources),
        "instances": len(workload.instances),
        "ratios": {case: ratio(case, "wall_seconds") for case in cases},
        "cpu_ratios": {case: ratio(case, "cpu_seconds") for case in cases},
        "size_ratio": ratio("cold", "library_bytes"),
        "kernels": {case: len(their_kernels[case]) for case in cases},
        "kernels_that_differ": sum(len(our_kernels[x] ^ their_kernels[x]) for x in cases),
        "ckb": ours,
        "baseline": theirs,
    }


def main():
    parser = results.parser(__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--workload", choices=WORKLOADS, help="run only this one")
    choice.add_argument(
        "--quick",
        dest="workload",
        action="store_const",
        const="backward_weight",
        help="run only the small workload",
    )
    parser.add_argument("--until", choices=CASES, default="add_arch", help="the last case to run")
    options = parser.parse_args()
    cases = list(CASES)[: list(CASES).index(options.until) + 1]

    compared = {}
    for name in [options.workload] if options.workload else WORKLOADS:
        results.say(name)
        with tempfile.TemporaryDirectory() as folder:
            compared[name] = compare(WORKLOADS[name], cases, Path(folder))
    headline = next(iter(compared.values()))["ratios"]
    results.publish({"ratios": headline, "workloads": compared}, options.json)
    if any(each["kernels_that_differ"] for each in compared.values()):
        sys.exit("The two builds' kernels differ.")


if __name__ == "__main__":
    main()
