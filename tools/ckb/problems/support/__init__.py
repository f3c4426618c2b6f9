"""A model of `Instance::supports`, for packed tensors and no split-K.

It asks only about the shape. Whether an instance suits an arch is the plan's question.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from ckb.model import Direction, Instance
from ckb.model.arch import Arch
from ckb.problems.problem import Shape
from ckb.problems.support import filters, gemms, pieces, reach, tile, vectors
from ckb.problems.support.case import Case, Check, Demand, Refusal

__all__ = ["CHECKS", "Refusal", "demands", "refusals"]

_FORWARD, _DATA, _WEIGHT = Direction

_CK = (filters.specialization, pieces.countable)
_PLAIN = (*_CK, vectors.along_channels)
_ONE_GEMM = gemms.gridwise(pieces.whole)
_TRANSPOSES = (vectors.transposing_kernels, pieces.transposed_copies)

_OWN_CHECKS: Mapping[tuple[Direction, str], tuple[Check, ...]] = {
    (_FORWARD, "xdl"): (
        *_CK,
        filters.merged_groups,
        vectors.along_channels_or_m,
        *_TRANSPOSES,
        gemms.gridwise(pieces.by_batch),
    ),
    (_FORWARD, "xdl_v3"): (*_PLAIN, *_TRANSPOSES, gemms.pipelined_forward),
    (_FORWARD, "large_tensor"): (*_PLAIN, gemms.gridwise(pieces.by_image)),
    (_FORWARD, "dl"): (*_PLAIN, gemms.dl_depth, gemms.gridwise(pieces.whole, loops_by_tile=False)),
    (_DATA, "xdl"): (
        *_CK,
        vectors.along_channels_or_m,
        vectors.transposing_kernels,
        gemms.gridwise(pieces.by_batch),
    ),
    (_WEIGHT, "xdl"): (*_PLAIN, *_TRANSPOSES, _ONE_GEMM),
    (_WEIGHT, "xdl_v3"): (*_PLAIN, gemms.pipelined_weight(always_wave64=True)),
    (_WEIGHT, "two_stage"): (
        *_CK,
        filters.merged_groups,
        vectors.along_filter_rows,
        *_TRANSPOSES,
        gemms.pipelined_weight(),
    ),
    (_WEIGHT, "multi_d"): (*_PLAIN, _ONE_GEMM),
    (_WEIGHT, "explicit_gemm"): (filters.pointwise, *_PLAIN, gemms.explicit),
    (_WEIGHT, "dl"): (*_CK, vectors.along_output_channels, _ONE_GEMM),
    (_FORWARD, "wmma"): (*_PLAIN, _ONE_GEMM),
    (_DATA, "wmma"): (*_PLAIN, _ONE_GEMM),
    (_WEIGHT, "wmma"): (*_PLAIN, _ONE_GEMM, gemms.wmma_pointwise, gemms.wmma_main_loop),
    **{
        (each, "tile"): (filters.specialization, vectors.along_channels, tile.limits)
        for each in Direction
    },
}
_CUTS = {
    (_FORWARD, "xdl"): pieces.by_batch,
    (_FORWARD, "xdl_v3"): pieces.by_batch,
    (_FORWARD, "large_tensor"): pieces.by_image,
    (_DATA, "xdl"): pieces.by_batch,
}

CHECKS: Mapping[tuple[Direction, str], tuple[Check, ...]] = {
    **{key: (*own, reach.tiles(_CUTS.get(key, pieces.whole))) for key, own in _OWN_CHECKS.items()},
    **{(each, "reference"): () for each in Direction},
}


def refusals(instance: Instance, shape: Shape, arch: Arch) -> Iterator[Refusal]:
    """Each reason why an instance that is usable on `arch` can't run a shape. None if it can."""
    for measure, judge in demands(instance, arch.family.wave_size):
        for each in measure(shape):
            yield from judge(each)


@cache
def demands(instance: Instance, wave_size: int) -> tuple[Demand, ...]:
    """All that an instance asks of a shape. Of the arch, only the wave size bears on it."""
    case = Case(instance, wave_size)
    checks = CHECKS[case.direction, instance.algorithm.kind]
    return tuple(each for check in checks for each in check(case))
