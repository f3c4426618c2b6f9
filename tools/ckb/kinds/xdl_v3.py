"""The matrix-core ops that are built on CK's block GEMM pipelines."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.fields import PipelinedXdlAlgorithm
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import field
from ckb.kinds.base.syntax import DEVICE, FLAG
from ckb.kinds.base.template import Template
from ckb.model import Direction


class XdlV3(PipelinedXdlAlgorithm):
    """An implicit GEMM on matrix cores, with a choice of five pipelines."""

    kind: Literal["xdl_v3"] = "xdl_v3"
    direct_load: bool = False


FORWARD = Kind(
    direction=Direction.FORWARD,
    algorithm=XdlV3,
    headers=c.header("fwd_multiple_abd_xdl_cshuffle_v3"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvFwdMultipleABD_Xdl_CShuffle_V3",
        *c.FORWARD_HEAD,
        *c.XDL_TILE,
        *c.XDL_TRANSFERS,
        *c.BLOCK_PIPELINE,
        *c.FORWARD_COMPUTE_TYPES,
        field("DirectLoad", "direct_load", FLAG, "false"),
    ),
    matrix_unit="mfma",
    cost=Cost(44, 22, 1000, 350),
)

BACKWARD_WEIGHT = Kind(
    direction=Direction.BACKWARD_WEIGHT,
    algorithm=XdlV3,
    headers=c.header("bwd_weight_xdl_cshuffle_v3"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvBwdWeight_Xdl_CShuffleV3",
        *c.BACKWARD_WEIGHT_HEAD,
        *c.BLOCK,
        # Despite its name, CK uses this as the whole depth of the tile.
        field("K0PerBlock", "thread_block.tile_size.k"),
        c.ONE_K1,
        *c.XDL_WAVES,
        *c.WEIGHT_TRANSFERS,
        *c.BLOCK_PIPELINE,
        *c.WEIGHT_COMPUTE_TYPES,
    ),
    matrix_unit="mfma",
    cost=Cost(90, 60, 1800, 900),
)

KINDS = (FORWARD, BACKWARD_WEIGHT)
