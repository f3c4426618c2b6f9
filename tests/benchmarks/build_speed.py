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


def run_case(builder, case, meter):
    """The figures of a case, and its kernels."""
    CASES[case](builder)
    usage = meter.measure(builder.build)
    figures = vars(usage) | {"library_bytes": builder.library.stat().st_size}
    results.say(f"  {type(builder).__name__} {case}: {figures}")
    return figures, machine_code.kernels(builder.objects())


def compare(workload, cases, folder):
    ours, theirs, kernels, differing = {}, {}, {}, 0
    with project(folder) as scratch:
        ckb, baseline = Ckb(workload, scratch), Baseline(workload, folder / "baseline")
        # One meter for all of ckb's builds counts Bazel's server in each, and in none of CMake's.
        our_meter = Meter()
        # The two take turns, since a shared machine's speed drifts over hours.
        for case in cases:
            ours[case], our_kernels = run_case(ckb, case, our_meter)
            theirs[case], kernels[case] = run_case(baseline, case, Meter())
            differing += len(our_kernels ^ kernels[case])
            results.say(f"  {len(kernels[case])} kernels; {differing} differ so far")

    assert kernels["cold"] not in (set(), kernels.get("edit_tile"))

    def ratio(case, figure):
        return round(ours[case][figure] / theirs[case][figure], 3)

    return {
        "files": len(workload.sources),
        "instances": len(workload.instances),
        "ratios": {case: ratio(case, "wall_seconds") for case in cases},
        "cpu_ratios": {case: ratio(case, "cpu_seconds") for case in cases},
        "size_ratio": ratio("cold", "library_bytes"),
        "kernels": {case: len(kernels[case]) for case in cases},
        "kernels_that_differ": differing,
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
