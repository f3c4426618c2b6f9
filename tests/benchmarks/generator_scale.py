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
    """The same tile with its threads arranged in another order, which is just as valid."""
    orders = permutations(algorithm.transfer.a.thread_cluster_arrange_order)
    a, b = next(islice(product(list(orders), repeat=2), number, None))
    key = "thread_cluster_arrange_order"
    return ckb.vary(algorithm, transfer={"a": {key: a}, "b": {key: b}})


def catalog(times):
    copies = (
        replace(x, name=f"{x.name}_{n}", algorithm=variant(x.algorithm, n), factories=())
        for n in range(times)
        for x in library().instances
    )
    return ckb.dump(list(copies))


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
            path = Path(folder, "catalog.yaml")
            path.write_text(catalog(times))
            rows.append(
                {
                    "instances": times * len(library().instances),
                    "validate": measure("validate", path),
                    "generate": measure("generate", path, "--out", Path(folder, "out")),
                }
            )
        results.say(str(rows[-1]))
    results.publish({"sizes": rows}, options.json)


if __name__ == "__main__":
    main()
