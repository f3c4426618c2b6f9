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


def run_cases(builder):
    """The figures of each case, and its kernels."""
    meter, figures, kernels = Meter(), {}, {}
    for case, prepare in CASES.items():
        prepare(builder)
        usage = meter.measure(builder.build)
        figures[case] = vars(usage) | {"library_bytes": builder.library.stat().st_size}
        kernels[case] = machine_code.kernels(builder.objects())
        results.say(f"  {type(builder).__name__} {case}: {figures[case]}")
    return figures, kernels


def compare(workload, folder):
    with project(folder) as scratch:
        ours, our_kernels = run_cases(Ckb(workload, scratch))
    theirs, their_kernels = run_cases(Baseline(workload, folder / "baseline"))

    def ratio(case, figure):
        return round(ours[case][figure] / theirs[case][figure], 3)

    return {
        "files": len(workload.sources),
        "instances": len(workload.instances),
        "ratios": {case: ratio(case, "wall_seconds") for case in CASES},
        "cpu_ratios": {case: ratio(case, "cpu_seconds") for case in CASES},
        "size_ratio": ratio("cold", "library_bytes"),
        "kernels": {case: len(their_kernels[case]) for case in CASES},
        "kernels_edited": len(their_kernels["edit_tile"] - their_kernels["cold"]),
        "kernels_that_differ": sum(len(our_kernels[x] ^ their_kernels[x]) for x in CASES),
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
    options = parser.parse_args()

    compared = {}
    for name in [options.workload] if options.workload else WORKLOADS:
        results.say(name)
        with tempfile.TemporaryDirectory() as folder:
            compared[name] = compare(WORKLOADS[name], Path(folder))
    headline = next(iter(compared.values()))["ratios"]
    results.publish({"ratios": headline, "workloads": compared}, options.json)
    if any(x["kernels_that_differ"] or not x["kernels_edited"] for x in compared.values()):
        sys.exit("The two builds' kernels differ, or the edit changed none.")


if __name__ == "__main__":
    main()
