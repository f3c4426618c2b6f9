"""Backward weight in two kernels: sum in an fp32 workspace, then convert."""

from collections.abc import Iterator
from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base import ids
from ckb.kinds.base.fields import PipelinedXdlAlgorithm, TransposeTransfer
from ckb.kinds.base.ids import Id
from ckb.kinds.base.kind import Cost, Kind, Violation
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.kinds.rules import numbers
from ckb.kinds.rules import signature as takes
from ckb.kinds.rules.pipelined_gemm import PipelinedGemmRules
from ckb.model import Direction, Instance
from ckb.model.base import Count


class TwoStage(PipelinedXdlAlgorithm):
    """A split-K GEMM whose atomics work on the accumulator's type, whatever the weight's is."""

    kind: Literal["two_stage"] = "two_stage"
    num_groups_to_merge: Count = 1
    transpose_transfer: TransposeTransfer = TransposeTransfer()


def _other_kernels(instance: Instance, algorithm: TwoStage) -> Iterator[Violation]:
    """The kernels that convert and transpose use the GEMM's tile and its result's cluster."""
    yield from numbers.merged_groups(algorithm.num_groups_to_merge)
    tile, cluster = algorithm.thread_block.tile_size, algorithm.transfer.c.thread_cluster_dims
    if takes.channels_first(instance) and not (tile.m % cluster[1] or tile.n % cluster[3]):
        for name, run in (("src", tile.n // cluster[3]), ("dst", tile.m // cluster[1])):
            width = getattr(algorithm.transpose_transfer, f"{name}_scalar_per_vector")
            path = f"algorithm.transpose_transfer.{name}_scalar_per_vector"
            yield from numbers.vector_width(path, width, run)


def _transposes(instance: Instance) -> str:
    assert isinstance(instance.algorithm, TwoStage)
    widths = instance.algorithm.transpose_transfer
    return takes.channels_first(instance) * (
        f", TransposeTransferSrcScalarPerVector: {widths.src_scalar_per_vector}"
        f", TransposeTransferDstScalarPerVector: {widths.dst_scalar_per_vector}"
    )


_GEMM = PipelinedGemmRules(a_vector_dim=1, b_vector_dim=1, workspace=True)


KINDS = (
    Kind(
        direction=Direction.BACKWARD_WEIGHT,
        algorithm=TwoStage,
        headers=c.header("bwd_weight_two_stage_xdl_cshuffle"),
        template=Template(
            f"{DEVICE}::DeviceGroupedConvBwdWeightTwoStage_Xdl_CShuffle",
            *c.BACKWARD_WEIGHT_HEAD,
            *c.BLOCK,
            c.K_PER_BLOCK,
            c.ONE_K1,
            *c.XDL_WAVES,
            *c.WEIGHT_TRANSFERS,
            *c.BLOCK_PIPELINE,
            c.GROUPS_TO_MERGE,
            *c.WEIGHT_COMPUTE_TYPES,
            *c.transposes(
                "TransposeTransferSrcScalarPerVector", "TransposeTransferDstScalarPerVector"
            ),
        ),
        id=Id(
            f"$Op<{ids.BLOCK}, $KPerBlock, {ids.WEIGHT_XDL}, {ids.PIPELINE}, "
            "$NumGroupsToMerge$Transposes>",
            Transposes=_transposes,
        ),
        matrix_unit="mfma",
        cost=Cost(32, 320),
        rules=(
            takes.layouts(takes.NHWGC.only(2, 3), takes.CHANNELS_FIRST),
            takes.USUAL_SPECIALIZATIONS,
            takes.plain_operands,
            takes.plain_weight,
            takes.same_types_to_transpose,
            takes.one_compute_type,
            _other_kernels,
            _GEMM.check,
        ),
        arch_rules=(_GEMM.check_on,),
    ),
)
