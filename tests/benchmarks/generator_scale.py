"""How `ckb validate` and `ckb generate` grow, up to ten times CK's library."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from itertools import islice, permutations, product
from pathlib import Path

import ckb
from tests.benchmarks import results
from tests.benchmarks.workloads import library


@cache
def variant(algorithm, number):
    """The same tile with its threads arranged in another order. A few don't allow that."""
    orders = permutations(algorithm.transfer.a.thread_cluster_arrange_order)
    a, b = next(islice(product(list(orders), repeat=2), number, None))
    key = "thread_cluster_arrange_order"
    return ckb.vary(algorithm, transfer={"a": {key: a}, "b": {key: b}})


def copy_of_library(number):
    """A file has no room for three of these."""
    copies = (
        replace(x, name=f"{x.name}_{number}", algorithm=variant(x.algorithm, number), factories=())
        for x in library().instances
    )
    return [each for each in copies if not ckb.check(each)]


def measure(*arguments):
    """Of the command's own process, so the machine need not be idle."""
    command = [sys.executable, "-m", "ckb", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = usage.ru_utime + usage.ru_stime
    return {"cpu_seconds": round(seconds, 1), "peak_memory_mb": usage.ru_maxrss // 1024}


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="(%(default)s)")
    options = parser.parse_args()
    rows = []
    for times in options.times:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{number}.yaml") for number in range(times)]
            instances = 0
            for number, path in enumerate(paths):
                path.write_text(ckb.dump(copy := copy_of_library(number)))
                instances += len(copy)
            rows.append(
                {
                    "instances": instances,
                    "validate": measure("validate", *paths),
                    "generate": measure("generate", *paths, "--out", Path(folder, "out")),
                }
            )
        results.say(str(rows[-1]))
    results.publish({"sizes": rows}, options.json)


if __name__ == "__main__":
    main()
