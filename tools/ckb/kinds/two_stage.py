"""Backward weight in two kernels: sum in an fp32 workspace, then convert."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.fields import PipelinedXdlAlgorithm, TransposeTransfer
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.model import Direction
from ckb.model.base import Count


class TwoStage(PipelinedXdlAlgorithm):
    """A split-K GEMM whose atomics work on the accumulator's type, whatever the weight's is."""

    kind: Literal["two_stage"] = "two_stage"
    num_groups_to_merge: Count = 1
    transpose_transfer: TransposeTransfer = TransposeTransfer()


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
        matrix_unit="mfma",
        cost=Cost(197, 150, 3300, 2000),
    ),
)
