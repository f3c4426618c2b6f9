"""Instances that are derived from their tiles. As a program, it writes their repository."""

from collections import defaultdict
from itertools import product
from pathlib import Path

import ckb
from ckb.operators import kind_of
from tests.wide.batches import Batch, write_repository

SIDES, DEPTHS = (32, 64, 128, 256), (16, 32, 64)
KINDS = ckb.load(Path(__file__).with_name("kinds.yaml"))
FORWARD = next(each.signature for each in KINDS if each.name.startswith("fwd_wmma"))


def batches():
    """The FP16 forward XDL tiles on gfx942, and the other kinds on an arch of their unit."""
    found = []
    for m in SIDES:
        tiles = [f"{m}x{n}x{k}" for n, k in product(SIDES, DEPTHS)]
        sketch = ckb.make_algorithm("xdl", tiles=tiles)
        found.append(
            Batch("gfx942", ckb.validated(ckb.product({"grid": FORWARD}, {"xdl": sketch})))
        )
    by_kind = defaultdict(list)
    for each in KINDS:
        by_kind[kind_of(each)].append(each)
    archs = {"mfma": "gfx90a", "wmma": "gfx1100"}
    return found + [Batch(archs[kind.matrix_unit], tuple(each)) for kind, each in by_kind.items()]


if __name__ == "__main__":
    write_repository(batches())
