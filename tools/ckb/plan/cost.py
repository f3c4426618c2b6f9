"""The time and memory of one shard's compiles. docs/performance.md says how well this fits.

CK unrolls all of a thread's work, so the compiler's work grows with a thread's share of the tile.
"""

from dataclasses import dataclass
from typing import Any

from ckb.kinds import kind_of
from ckb.kinds.base.widths import widths
from ckb.kinds.tile_algorithm import Tile
from ckb.model import Instance

# What a pass takes before its first kernel, mostly for CK's headers.
_DEVICE_SECONDS, _DEVICE_MB, _HOST_SECONDS = 15, 400, 8
# The host pass instantiates the same ops, and optimises no kernel.
_HOST_SHARE = 0.1
# A thread with this many results and loads doubles its kind's cost.
_DOUBLING_WORK = 64
_WAVE_SIZE = 64


@dataclass(frozen=True)
class ShardCost:
    """CPU time, and the peak memory of the device pass."""

    device_seconds: float
    host_seconds: float
    memory_mb: int


def shard_cost(instance: Instance, count: int) -> ShardCost:
    """The cost of `count` C++ types that have this instance's algorithm."""
    each = kind_of(instance).cost
    units = count * (1 + _work_of_a_thread(instance) / _DOUBLING_WORK)
    return ShardCost(
        device_seconds=round(_DEVICE_SECONDS + units * each.seconds),
        host_seconds=round(_HOST_SECONDS + units * each.seconds * _HOST_SHARE),
        # LLVM inlines every kernel of a source before it simplifies any, so their memory adds up.
        memory_mb=round(_DEVICE_MB + units * each.memory_mb),
    )


def _work_of_a_thread(instance: Instance) -> float:
    """The results that a thread accumulates, and its loads in one step along K."""
    block = getattr(instance.algorithm, "thread_block", None)
    if block is None:
        return 0
    tile, (a_width, b_width, _) = block.tile_size, widths(instance)
    work: float = tile.m * tile.n + tile.k * (tile.m / a_width + tile.n / b_width)
    return work / _threads(instance)


def _threads(instance: Instance) -> int:
    algorithm: Any = instance.algorithm
    if isinstance(algorithm, Tile):
        return algorithm.block_gemm.warps.m * algorithm.block_gemm.warps.n * _WAVE_SIZE
    return int(algorithm.thread_block.block_size)
