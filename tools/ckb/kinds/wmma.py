"""The ops for the WMMA instructions of gfx11 and gfx12, in all three directions."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base import syntax
from ckb.kinds.base.fields import Transfer
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import Fixed, K0PerBlock, field
from ckb.kinds.base.syntax import DEVICE, FLAG
from ckb.kinds.base.template import Template
from ckb.model import (
    Algorithm,
    DataType,
    Direction,
    GemmSpecialization,
    LoopScheduler,
    Model,
    PipelineVersion,
    ThreadBlock,
)
from ckb.model.base import Count


class WmmaGemm(Model):
    """The instruction's tile, its repeats in each wave, and the LDS vector length."""

    k1: Count
    m_per_wmma: Count = 16
    n_per_wmma: Count = 16
    m_wmma_per_wave: Count
    n_wmma_per_wave: Count


class Wmma(Algorithm):
    """An implicit GEMM on RDNA's wave matrix instructions."""

    kind: Literal["wmma"] = "wmma"
    thread_block: ThreadBlock
    gridwise_gemm: WmmaGemm
    gemm_specialization: GemmSpecialization = GemmSpecialization.MNK_PADDING
    transfer: Transfer
    accumulator_type: DataType | None = None
    shuffle_type: DataType | None = None
    num_gemm_k_prefetch_stages: Count = 1
    loop_scheduler: LoopScheduler = LoopScheduler.DEFAULT
    pipeline_version: PipelineVersion = PipelineVersion.V1


_K0 = K0PerBlock("gridwise_gemm.k1")
_GEMM = (
    field("K1", "gridwise_gemm.k1"),
    field("MPerWmma", "gridwise_gemm.m_per_wmma"),
    field("NPerWmma", "gridwise_gemm.n_per_wmma"),
    field("MRepeat", "gridwise_gemm.m_wmma_per_wave"),
    field("NRepeat", "gridwise_gemm.n_wmma_per_wave"),
    *c.operand_transfers(),
    *c.shuffle("Repeat"),
    c.STORE_WIDTH,
)
_LOOP = (c.LOOP_SCHEDULER, field("PipelineVer", "pipeline_version", syntax.GRID_PIPELINE, "v1"))

FORWARD = Kind(
    direction=Direction.FORWARD,
    algorithm=Wmma,
    headers=c.header("fwd_multiple_d_wmma_cshuffle"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvFwdMultipleD_Wmma_CShuffle",
        *c.FORWARD_HEAD,
        c.PREFETCH,
        *c.BLOCK,
        c.K_PER_BLOCK,
        *_GEMM,
        *_LOOP,
    ),
    matrix_unit="wmma",
    cost=Cost(21, 8, 650, 150),
)

BACKWARD_DATA = Kind(
    direction=Direction.BACKWARD_DATA,
    algorithm=Wmma,
    headers=c.header("bwd_data_multiple_d_wmma_cshuffle"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvBwdDataMultipleD_Wmma_CShuffle",
        *c.BACKWARD_DATA_HEAD,
        *c.BLOCK,
        _K0,
        *_GEMM,
        c.PREFETCH,
        *_LOOP,
    ),
    matrix_unit="wmma",
    cost=Cost(39, 18, 900, 300),
)

BACKWARD_WEIGHT = Kind(
    direction=Direction.BACKWARD_WEIGHT,
    algorithm=Wmma,
    headers=c.header("bwd_weight_wmma_cshuffle"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvBwdWeight_Wmma_CShuffle",
        *c.BACKWARD_WEIGHT_HEAD,
        *c.BLOCK,
        _K0,
        *_GEMM,
        c.PREFETCH,
        *_LOOP,
        Fixed("Only3D", FLAG, value=False, default="false"),
    ),
    matrix_unit="wmma",
    cost=Cost(31, 14, 800, 250),
)

KINDS = (FORWARD, BACKWARD_DATA, BACKWARD_WEIGHT)
