"""The ops that use no matrix unit, only FMA and dot-product instructions."""

from typing import Literal

from ckb.kinds.base import columns as c
from ckb.kinds.base.kind import Cost, Kind
from ckb.kinds.base.parameters import Accumulator, K0PerBlock, field
from ckb.kinds.base.syntax import DEVICE, SEQUENCE
from ckb.kinds.base.template import Template
from ckb.model import Algorithm, DataType, Direction, GemmSpecialization, Model, ThreadBlock
from ckb.model.base import Count, Counts, Index, Order


class ThreadConfig(Model):
    """The LDS vector length, and the part of the tile that a thread computes at once."""

    k1: Count
    m1_per_thread: Count
    n1_per_thread: Count
    k_per_thread: Count


class ThreadCluster(Model):
    """The threads along M and along N, each as two factors."""

    m1_xs: tuple[Count, Count]
    n1_xs: tuple[Count, Count]


class DlOperandTransfer(Model):
    """The copy of a K0 x 1 x (M or N) x K1 tile to LDS. Backward weight leads with split-K."""

    thread_slice_lengths: Counts
    thread_cluster_lengths: Counts
    thread_cluster_arrange_order: Order
    src_access_order: Order
    src_vector_tensor_lengths: Counts
    src_vector_tensor_contiguous_dim_order: Order
    dst_vector_tensor_lengths: Counts


class DlResultTransfer(Model):
    """The copy of a thread's M0 x M10 x M11 x N0 x N10 x N11 results to global memory."""

    src_dst_access_order: Order = (0, 1, 2, 3, 4, 5)
    src_dst_vector_dim: Index = 5
    dst_scalar_per_vector: Count


class DlTransfer(Model):
    """The copies of the GEMM's two operands and its result."""

    a: DlOperandTransfer
    b: DlOperandTransfer
    c: DlResultTransfer


class Dl(Algorithm):
    """An implicit GEMM on the vector ALUs, which every arch has."""

    kind: Literal["dl"] = "dl"
    thread_block: ThreadBlock
    thread_config: ThreadConfig
    thread_cluster: ThreadCluster
    gemm_specialization: GemmSpecialization = GemmSpecialization.MNK_PADDING
    transfer: DlTransfer
    accumulator_type: DataType | None = None


_GEMM = (
    *c.BLOCK,
    K0PerBlock("thread_config.k1"),
    field("K1", "thread_config.k1"),
    field("M1PerThread", "thread_config.m1_per_thread"),
    field("N1PerThread", "thread_config.n1_per_thread"),
    field("KPerThread", "thread_config.k_per_thread"),
    field("M1N1ThreadClusterM1Xs", "thread_cluster.m1_xs", SEQUENCE),
    field("M1N1ThreadClusterN1Xs", "thread_cluster.n1_xs", SEQUENCE),
    *(
        field(
            f"{operand.upper()}BlockTransfer{name.title().replace('_', '')}",
            f"transfer.{operand}.{name}",
            SEQUENCE,
        )
        for operand in "ab"
        for name in DlOperandTransfer.model_fields
    ),
    field("CThreadTransferSrcDstAccessOrder", "transfer.c.src_dst_access_order", SEQUENCE),
    field("CThreadTransferSrcDstVectorDim", "transfer.c.src_dst_vector_dim"),
    field("CThreadTransferDstScalarPerVector", "transfer.c.dst_scalar_per_vector"),
)

FORWARD = Kind(
    direction=Direction.FORWARD,
    algorithm=Dl,
    headers=c.header("fwd_dl_multiple_d_nhwc_kyxc_nhwk"),
    template=Template(
        f"{DEVICE}::DeviceGroupedConvFwdDlMultipleD_NHWC_KYXC_NHWK",
        c.DIMENSION,
        *c.AB_TYPES,
        *c.DE_TYPES,
        Accumulator(),
        *c.LAYOUTS,
        *c.OPERATIONS,
        c.FORWARD_SPECIALIZATION,
        c.GEMM_SPECIALIZATION,
        *_GEMM,
    ),
    matrix_unit=None,
    cost=Cost(24, 12, 700, 200),
)

BACKWARD_WEIGHT = Kind(
    direction=Direction.BACKWARD_WEIGHT,
    algorithm=Dl,
    headers=c.header("bwd_weight_dl"),
    template=Template(f"{DEVICE}::DeviceGroupedConvBwdWeight_Dl", *c.BACKWARD_WEIGHT_HEAD, *_GEMM),
    matrix_unit=None,
    cost=Cost(97, 70, 1800, 1000),
)

KINDS = (FORWARD, BACKWARD_WEIGHT)
