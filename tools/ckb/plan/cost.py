"""The time and memory of one shard's compiles. docs/performance.md says how well this fits.

CK unrolls all of a thread's work, so the compiler's work grows with a thread's share of the tile.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ckb.model import Instance
from ckb.operators import kind_of

# What a pass takes before its first kernel, mostly for CK's headers.
_DEVICE_SECONDS, _DEVICE_MB, _HOST_SECONDS = 15, 400, 8
# The host pass instantiates the same ops, and optimises no kernel.
_HOST_SHARE = 0.1
# A thread with this many results and loads doubles its kind's cost.
_DOUBLING_WORK = 64
# Each tensor that a fused op reads adds this much to the work on every result.
_AUXILIARY_SHARE = 0.55


@dataclass(frozen=True)
class ShardCost:
    """CPU time, and the peak memory of the device pass."""

    device_seconds: float
    host_seconds: float
    memory_mb: int


def shard_cost(instances: Sequence[Instance]) -> ShardCost:
    """The cost of a source that holds these instances: distinct C++ types of one kind."""
    each = kind_of(instances[0]).cost
    units = sum(1 + _work_of_a_thread(instance) / _DOUBLING_WORK for instance in instances)
    return ShardCost(
        device_seconds=round(_DEVICE_SECONDS + units * each.seconds),
        host_seconds=round(_HOST_SECONDS + units * each.seconds * _HOST_SHARE),
        # LLVM inlines every kernel of a source before it simplifies any, so their memory adds up.
        memory_mb=round(_DEVICE_MB + units * each.memory_mb),
    )


def _work_of_a_thread(instance: Instance) -> float:
    """The results that a thread accumulates, and its loads in one step along K."""
    if (tile := instance.algorithm.tile) is None:
        return 0
    a_width, b_width, _ = instance.algorithm.widths
    auxiliaries = len(result.auxiliary_types) if (result := instance.signature.result) else 0
    results: float = tile.m * tile.n * (1 + auxiliaries * _AUXILIARY_SHARE)
    loads: float = tile.k * (tile.m / a_width + tile.n / b_width)
    return (results + loads) / instance.algorithm.threads
