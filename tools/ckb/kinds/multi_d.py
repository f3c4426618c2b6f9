"""Backward weight with an operation fused into the writing of the weight."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.fields import XdlAlgorithm
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import Accumulator
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.model import Direction


class MultiD(XdlAlgorithm):
    """The backward-weight XDL algorithm, with a second kernel that applies the operation."""

    kind: Literal["multi_d"] = "multi_d"


KINDS = (
    Kind(
        direction=Direction.BACKWARD_WEIGHT,
        algorithm=MultiD,
        headers=c.header("bwd_weight_multiple_d_xdl_cshuffle"),
        template=Template(
            f"{DEVICE}::DeviceGroupedConvBwdWeightMultipleD_Xdl_CShuffle",
            c.DIMENSION,
            *c.WEIGHT_LAYOUTS,
            c.DS_LAYOUT,
            *c.WEIGHT_TYPES,
            Accumulator(),
            c.DS_TYPE,
            *c.WEIGHT_OPERATIONS,
            c.WEIGHT_SPECIALIZATION,
            *c.XDL_K0_TILE,
            *c.SPLIT_K_TRANSFERS,
            *c.WEIGHT_COMPUTE_TYPES,
        ),
        matrix_unit="mfma",
        cost=Cost(40, 18, 1000, 300),
    ),
)
