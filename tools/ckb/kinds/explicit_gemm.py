"""Backward weight of a 1x1 filter, run as a plain batched GEMM."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base import syntax
from ckb.kinds.base.fields import PipelinedXdlAlgorithm
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import Accumulator, Fixed, Lengths, Like, StagingType
from ckb.kinds.base.syntax import DEVICE
from ckb.kinds.base.template import Nested, Template
from ckb.model import DataType, Direction


class ExplicitGemm(PipelinedXdlAlgorithm):
    """The parameters of the batched GEMM. It serves filters of 1x1, stride 1 and no padding."""

    kind: Literal["explicit_gemm"] = "explicit_gemm"
    workspace_type: DataType | None = None
    """The type that the GEMM writes. If it isn't the weight's, a second kernel converts it."""


_MATRIX = syntax.enumeration("ck::tensor_layout::gemm", {"row": "RowMajor", "col": "ColumnMajor"})

_GEMM = Template(
    f"{DEVICE}::DeviceBatchedGemmMultiD_Xdl_CShuffle_V3",
    Fixed("ALayout", _MATRIX, "col"),
    Fixed("BLayout", _MATRIX, "row"),
    Fixed("DsLayout", syntax.LAYOUTS, ()),
    Fixed("CLayout", _MATRIX, "row"),
    c.operand("ADataType", "a.data_type", syntax.TYPE),
    c.operand("BDataType", "b.data_type", syntax.TYPE),
    Fixed("DsDataType", syntax.TYPES, ()),
    StagingType("CDataType", "workspace_type"),
    Accumulator("GemmAccDataType"),
    StagingType(),
    *c.OPERATIONS,
    c.GEMM_SPECIALIZATION,
    *c.XDL_TILE,
    *c.operand_transfers(),
    *c.shuffle(),
    Lengths("CDEShuffleBlockTransferScalarPerVectors", "transfer.c.epilogue.scalar_per_vector"),
    *c.BLOCK_PIPELINE,
    c.operand("ComputeTypeA", "a.data_type", syntax.TYPE, Like("ADataType")),
    c.operand("ComputeTypeB", "b.data_type", syntax.TYPE, Like("BDataType")),
    c.operand("LDSTypeA", "a.data_type", syntax.TYPE, Like("ComputeTypeA")),
    c.operand("LDSTypeB", "b.data_type", syntax.TYPE, Like("ComputeTypeB")),
)

KINDS = (
    Kind(
        direction=Direction.BACKWARD_WEIGHT,
        algorithm=ExplicitGemm,
        headers=(
            "ck/tensor_operation/gpu/device/impl/device_batched_gemm_multiple_d_xdl_cshuffle_v3.hpp",
            *c.header("bwd_weight_explicit_xdl"),
        ),
        template=Template(
            f"{DEVICE}::DeviceGroupedConvBwdWeight_Explicit_Xdl",
            c.DIMENSION,
            *c.WEIGHT_LAYOUTS,
            *c.WEIGHT_TYPES,
            *c.WEIGHT_OPERATIONS,
            Nested("DeviceGemmV3Op", _GEMM),
        ),
        matrix_unit="mfma",
        cost=Cost(60, 40, 1400, 600),
    ),
)
