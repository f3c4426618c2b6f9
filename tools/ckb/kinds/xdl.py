"""CK's classic matrix-core ops, in all three directions."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.fields import TransposeTransfer, XdlAlgorithm
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import Pads
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.model import Direction, LoopScheduler
from ckb.model.base import Count


class Xdl(XdlAlgorithm):
    """An implicit GEMM on matrix cores, with CK's gridwise pipeline."""

    kind: Literal["xdl"] = "xdl"
    num_gemm_k_prefetch_stages: Count = 1
    loop_scheduler: LoopScheduler = LoopScheduler.DEFAULT
    num_groups_to_merge: Count = 1
    transpose_transfer: TransposeTransfer = TransposeTransfer()


FORWARD = Kind(
    direction=Direction.FORWARD,
    algorithm=Xdl,
    headers=c.header("fwd_multiple_abd_xdl_cshuffle"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvFwdMultipleABD_Xdl_CShuffle",
        *c.FORWARD_HEAD,
        c.PREFETCH,
        *c.XDL_TILE,
        *c.XDL_TRANSFERS,
        *c.FORWARD_COMPUTE_TYPES,
        c.LOOP_SCHEDULER,
        c.GROUPS_TO_MERGE,
    ),
    matrix_unit="mfma",
    cost=Cost(25, 8, 700, 180),
)

BACKWARD_DATA = Kind(
    direction=Direction.BACKWARD_DATA,
    algorithm=Xdl,
    headers=c.header("bwd_data_multiple_d_xdl_cshuffle_v1"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvBwdDataMultipleD_Xdl_CShuffle_v1",
        *c.BACKWARD_DATA_HEAD,
        Pads("M"),
        Pads("N"),
        c.PREFETCH,
        *c.XDL_TILE,
        *c.XDL_TRANSFERS,
        c.LOOP_SCHEDULER,
        *c.DATA_COMPUTE_TYPES,
        *c.transposes(
            "MaxTransposeTransferInScalarPerVector", "MaxTransposeTransferOutScalarPerVector"
        ),
    ),
    matrix_unit="mfma",
    cost=Cost(94, 50, 1800, 700),
)

BACKWARD_WEIGHT = Kind(
    direction=Direction.BACKWARD_WEIGHT,
    algorithm=Xdl,
    headers=c.header("bwd_weight_xdl_cshuffle"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvBwdWeight_Xdl_CShuffle",
        *c.BACKWARD_WEIGHT_HEAD,
        *c.XDL_K0_TILE,
        *c.SPLIT_K_TRANSFERS,
        *c.WEIGHT_COMPUTE_TYPES,
        *c.transposes(
            "MaxTransposeTransferSrcScalarPerVector", "MaxTransposeTransferDstScalarPerVector"
        ),
    ),
    matrix_unit="mfma",
    cost=Cost(35, 15, 900, 250),
)

KINDS = (FORWARD, BACKWARD_DATA, BACKWARD_WEIGHT)
