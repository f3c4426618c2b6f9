"""Runs of template parameters that several ops share, under CK's names for them."""

from ckb.kinds.base import syntax
from ckb.kinds.base.parameters import (
    Accumulator,
    K0PerBlock,
    Lengths,
    Like,
    Parameter,
    Shared,
    StagingType,
    field,
)
from ckb.kinds.base.syntax import FLAG, SEQUENCE, TYPE, Syntax

Run = tuple[Parameter, ...]


def operand(name: str, path: str, spelling: Syntax, default: Like | None = None) -> Parameter:
    """A parameter that is a fact about A, B or E, such as `a.layout`."""
    return Parameter(name, spelling, f"signature.gemm.{path}", default=default)


DIMENSION = Parameter("NDimSpatial", syntax.INTEGER, "signature.spatial_dim")
DS_LAYOUT = operand("DsLayout", "e.auxiliary_layouts", syntax.LAYOUTS)
DS_TYPE = operand("DsDataType", "e.auxiliary_types", syntax.TYPES)

# Forward and backward-data ops name their tensors as the GEMM sees them.
LAYOUTS = (
    operand("ALayout", "a.layout", syntax.LAYOUT),
    operand("BLayout", "b.layout", syntax.LAYOUT),
    DS_LAYOUT,
    operand("ELayout", "e.layout", syntax.LAYOUT),
)
AB_TYPES = (
    operand("ADataType", "a.types", syntax.TYPE_OR_TYPES),
    operand("BDataType", "b.types", syntax.TYPE_OR_TYPES),
)
DE_TYPES = (DS_TYPE, operand("EDataType", "e.data_type", TYPE))
OPERATIONS = (
    operand("AElementwiseOperation", "a.operation", syntax.OPERATION),
    operand("BElementwiseOperation", "b.operation", syntax.OPERATION),
    operand("CDEElementwiseOperation", "e.operation", syntax.OPERATION),
)
_ABDE = (DIMENSION, *LAYOUTS, *AB_TYPES, Accumulator(), StagingType(), *DE_TYPES, *OPERATIONS)

# Backward-weight ops name them as the convolution does.
_WEIGHT_ROLES = {"In": "b", "Wei": "e", "Out": "a"}
WEIGHT_LAYOUTS = tuple(
    operand(f"{name}Layout", f"{x}.layout", syntax.LAYOUT) for name, x in _WEIGHT_ROLES.items()
)
WEIGHT_TYPES = tuple(
    operand(f"{name}DataType", f"{x}.data_type", TYPE) for name, x in _WEIGHT_ROLES.items()
)
WEIGHT_OPERATIONS = tuple(
    operand(f"{name}ElementwiseOperation", f"{x}.operation", syntax.OPERATION)
    for name, x in _WEIGHT_ROLES.items()
)


def _specialization(direction: str) -> Parameter:
    spelling = syntax.specialization(f"Convolution{direction}Specialization")
    return Parameter(f"Conv{direction}Specialization", spelling, "specialization")


FORWARD_SPECIALIZATION = _specialization("Forward")
WEIGHT_SPECIALIZATION = _specialization("BackwardWeight")
GEMM_SPECIALIZATION = field("GemmSpec", "gemm_specialization", syntax.GEMM_SPECIALIZATION)

FORWARD_HEAD = (*_ABDE, FORWARD_SPECIALIZATION, GEMM_SPECIALIZATION)
BACKWARD_DATA_HEAD = (*_ABDE, _specialization("BackwardData"))
BACKWARD_WEIGHT_HEAD = (
    DIMENSION,
    *WEIGHT_LAYOUTS,
    *WEIGHT_TYPES,
    Accumulator(),
    *WEIGHT_OPERATIONS,
    WEIGHT_SPECIALIZATION,
)


def compute_types(a_name: str, b_name: str, like: str) -> Run:
    """The types in which A and B are multiplied. Both default to the parameter `like`."""
    return (
        operand(a_name, "a.compute_type", TYPE, Like(like)),
        operand(b_name, "b.compute_type", TYPE, Like(a_name)),
    )


FORWARD_COMPUTE_TYPES = compute_types("AComputeDataType", "BComputeDataType", "ADataType")
DATA_COMPUTE_TYPES = compute_types("AComputeType", "BComputeType", "ADataType")
WEIGHT_COMPUTE_TYPES = compute_types("ComputeTypeA", "ComputeTypeB", "InDataType")

BLOCK = (
    field("BlockSize", "thread_block.block_size"),
    field("MPerBlock", "thread_block.tile_size.m"),
    field("NPerBlock", "thread_block.tile_size.n"),
)
K_PER_BLOCK = field("KPerBlock", "thread_block.tile_size.k")
XDL_WAVES = (
    field("MPerXDL", "gridwise_gemm.m_per_xdl"),
    field("NPerXDL", "gridwise_gemm.n_per_xdl"),
    field("MXdlPerWave", "gridwise_gemm.m_xdl_per_wave"),
    field("NXdlPerWave", "gridwise_gemm.n_xdl_per_wave"),
)
XDL_TILE = (
    *BLOCK,
    K_PER_BLOCK,
    field("AK1", "gridwise_gemm.ak1"),
    field("BK1", "gridwise_gemm.bk1"),
    *XDL_WAVES,
)
ONE_K1 = Shared("K1", "gridwise_gemm.ak1", "gridwise_gemm.bk1")
XDL_K0_TILE = (*BLOCK, K0PerBlock("gridwise_gemm.ak1"), ONE_K1, *XDL_WAVES)

PREFETCH = field("NumGemmKPrefetchStage", "num_gemm_k_prefetch_stages", default="1")
LOOP_SCHEDULER = field("LoopSched", "loop_scheduler", syntax.LOOP_SCHEDULER, "Default")
GROUPS_TO_MERGE = field("NumGroupsToMerge", "num_groups_to_merge", default="1")
BLOCK_PIPELINE = (
    field("BlkGemmPipeSched", "block_gemm_pipeline.scheduler", syntax.SCHEDULER, "Intrawave"),
    field(
        "BlkGemmPipelineVer", "block_gemm_pipeline.pipeline_version", syntax.BLOCK_PIPELINE, "v1"
    ),
)


def transposes(source: str, destination: str) -> Run:
    """The vector widths of the transposing kernels."""
    return (
        field(source, "transpose_transfer.src_scalar_per_vector", default="1"),
        field(destination, "transpose_transfer.dst_scalar_per_vector", default="1"),
    )


def operand_transfers(padding: Syntax = FLAG, *, k_batch: bool = False) -> Run:
    """The A and B block transfers. With `k_batch`, a split-K dimension leads the other three."""
    run: list[Parameter] = []
    for letter, axis in ("AM", "BN"):
        name, path = f"{letter}BlockTransfer", f"transfer.{letter.lower()}"
        cluster = (f"{path}.block_transfer.{each}" for each in ("k0", "m_n", "k1"))
        lds = f"{path}.lds_transfer"
        run += [
            Lengths(f"{name}ThreadClusterLengths_K0_{axis}_K1", *cluster, ones=k_batch),
            field(
                f"{name}ThreadClusterArrangeOrder", f"{path}.thread_cluster_arrange_order", SEQUENCE
            ),
            field(f"{name}SrcAccessOrder", f"{path}.src_access_order", SEQUENCE),
            field(f"{name}SrcVectorDim", f"{lds}.src_vector_dim"),
            field(f"{name}SrcScalarPerVector", f"{lds}.src_scalar_per_vector"),
            field(f"{name}DstScalarPerVector_K1", f"{lds}.lds_dst_scalar_per_vector"),
            field(f"{letter}BlockLdsExtra{axis}", f"{lds}.lds_padding", padding),
        ]
    return tuple(run)


def shuffle(repeat: str = "XdlPerWave") -> Run:
    """The result's way through LDS, up to but not including the width of its stores."""
    return (
        field(f"CShuffleM{repeat}PerShuffle", "transfer.c.epilogue.m_per_wave_per_shuffle"),
        field(f"CShuffleN{repeat}PerShuffle", "transfer.c.epilogue.n_per_wave_per_shuffle"),
        field(
            "CBlockTransferClusterLengths_MBlock_MPerBlock_NBlock_NPerBlock",
            "transfer.c.thread_cluster_dims",
            SEQUENCE,
        ),
    )


STORE_WIDTH = field("CBlockTransferScalarPerVector", "transfer.c.epilogue.scalar_per_vector")
XDL_TRANSFERS = (*operand_transfers(syntax.INTEGER_FLAG), *shuffle(), STORE_WIDTH)
WEIGHT_TRANSFERS = (*operand_transfers(), *shuffle(), STORE_WIDTH)
SPLIT_K_TRANSFERS = (*operand_transfers(k_batch=True), *shuffle(), STORE_WIDTH)


def header(op: str) -> tuple[str, str]:
    """The header of a grouped convolution op, then that of the functors it leaves out."""
    return (
        f"ck/tensor_operation/gpu/device/impl/device_grouped_conv_{op}.hpp",
        "ck/tensor_operation/gpu/element/combined_element_wise_operation.hpp",
    )
