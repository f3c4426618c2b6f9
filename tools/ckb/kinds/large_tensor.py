"""Forward convolution of tensors over 2 GB, which CK splits into several GEMMs."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.fields import XdlAlgorithm
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Template
from ckb.model import Direction, LoopScheduler
from ckb.model.base import Count


class LargeTensor(XdlAlgorithm):
    """The forward XDL algorithm, run on pieces of the image."""

    kind: Literal["large_tensor"] = "large_tensor"
    num_gemm_k_prefetch_stages: Count = 1
    loop_scheduler: LoopScheduler = LoopScheduler.DEFAULT


KINDS = (
    Kind(
        direction=Direction.FORWARD,
        algorithm=LargeTensor,
        headers=c.header("fwd_multiple_d_xdl_large_tensor_cshuffle"),
        template=Template(
            f"{DEVICE}::DeviceGroupedConvFwdMultipleD_Xdl_CShuffle_Large_Tensor",
            *c.FORWARD_HEAD,
            c.PREFETCH,
            *c.XDL_TILE,
            *c.XDL_TRANSFERS,
            *c.FORWARD_COMPUTE_TYPES,
            c.LOOP_SCHEDULER,
        ),
        matrix_unit="mfma",
        cost=Cost(39, 18, 900, 250),
    ),
)
