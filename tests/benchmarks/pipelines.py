"""Builds a seeded sample of CK's library with both pipelines, and compares results and kernels.

Each kind has about its share of the library, and any first part of the sample is fair. Bazel's disk
cache keeps what an earlier run built: raise --instances step by step.
"""

import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from math import ceil
from operator import itemgetter
from pathlib import Path

import ckb
from ckb.model.arch import DEFAULT_ARCHS
from ckb.model.codegen import Codegen
from ckb.plan.policy import decide
from ckb.plan.shards import make_shards
from tests.benchmarks import results
from tests.benchmarks.compiles import Compiles
from tests.benchmarks.kernel_traits import changes, tally, traits
from tests.benchmarks.meter import sampling
from tests.benchmarks.project import project
from tests.benchmarks.workloads import library

_PROBLEMS = ("--test_arg=--random=6", "--test_arg=--seed=1")


def draw(instances, seed, cheapest):
    """Shards of distinct algorithms, each with an arch, until they hold this many instances."""
    rng, by_kind, turns = random.Random(seed), defaultdict(list), []
    for shard in make_shards(library().instances, ckb.Policy.DEFAULT):
        by_kind[shard.kind].append(shard)
    for shards in by_kind.values():
        shards.sort(key=lambda each: each.cost.device_seconds / len(each.instances))
        size, pool = sum(len(x.instances) for x in shards), shards[: ceil(len(shards) * cheapest)]
        taken = 0
        for shard in {x.instances[0].algorithm: x for x in rng.sample(pool, len(pool))}.values():
            if archs := [arch for arch in DEFAULT_ARCHS if decide(shard.instances[0], arch).usable]:
                turns.append((taken / size, shard, rng.choice(archs)))
                taken += len(shard.instances)
    for _, shard, arch in sorted(turns, key=itemgetter(0)):
        if instances <= 0:
            return
        instances -= len(shard.instances)
        yield shard, arch


def build(scratch, sample, codegen, options):
    """Each shard's kernels and compile times, and with `fast` whether its instances are exact."""
    names = [f"{shard.instances[0].name}.{arch}" for shard, arch in sample]
    command, prefixes = ("test", ("", "exact.")) if codegen is Codegen.FAST else ("build", ("",))
    targets = [f"//bench:{prefix}{name}" for name in names for prefix in prefixes]
    flags = (f"--//rules:codegen={codegen}", "--keep_going", *_PROBLEMS, *options)
    compiles = Compiles(scratch.workspace.output_base)
    with sampling(compiles.take_sample):
        summary = scratch.bazel(command, *flags, *targets, tests_may_fail=True)
    passed = re.findall(r"^//bench:exact\.(\S+) .*PASSED", summary, re.MULTILINE)
    return [
        {
            "kernels": traits(scratch.outputs / f"{name}.co", arch),
            "exact": name in passed,
            "device": compiles.usage(shard.name, arch.processor),
            "host": compiles.usage(shard.name, "host"),
        }
        for name, (shard, arch) in zip(names, sample, strict=True)
    ]


def row(shard, arch, ck, fast):
    before, after = ck.pop("kernels"), fast.pop("kernels")
    return {
        "kind": f"{shard.kind.direction} {shard.kind.name}",
        "shard": shard.name,
        "arch": str(arch),
        "counts": {
            "instances": len(shard.instances),
            "exact": len(shard.instances) * fast["exact"],
            **tally(before, after),
        },
        "changes": {
            name: [vars(before[name]), vars(after[name])]
            for name in before
            if changes(before[name], after[name])
        },
        "ck": ck,
        "fast": fast,
    }


def main():
    parser = results.parser(__doc__)
    parser.add_argument("--instances", type=int, default=300, help="at least (%(default)s)")
    parser.add_argument("--cheapest", type=float, default=1, help="the share of each kind to use")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("options", nargs="*", metavar="-- OPTION", help="options for Bazel")
    options = parser.parse_args()

    sample = list(draw(options.instances, options.seed, options.cheapest))
    with tempfile.TemporaryDirectory() as folder, project(Path(folder), cached=True) as scratch:
        instances = [each for shard, _ in sample for each in shard.instances]
        scratch.write(instances, DEFAULT_ARCHS, tests=True)
        built = [build(scratch, sample, codegen, options.options) for codegen in Codegen]
    rows = [row(*drawn, ck, fast) for drawn, ck, fast in zip(sample, *built, strict=True)]

    kinds = defaultdict(Counter)
    for each in rows:
        kinds[each["kind"]].update(each["counts"])
    total = sum(kinds.values(), Counter())
    by_kind = {name: dict(counts) for name, counts in kinds.items()}
    results.publish({"total": dict(total), "kinds": by_kind, "shards": rows}, options.json)
    if total["exact"] < total["instances"]:
        sys.exit("Some instances are not exact with the fast pipeline.")


if __name__ == "__main__":
    main()
