"""The GEMMs that a convolution becomes, and what CK's tiles and main loops ask of them."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ckb.model import Direction, PipelineVersion, Specialization
from ckb.problems.problem import Shape
from ckb.problems.support import pieces
from ckb.problems.support.case import Case, Check, Refusal, ceil_div, multiple
from ckb.problems.support.pieces import Cut, Piece


class Gemm(NamedTuple):
    """The sizes of E = A x B, before any padding."""

    m: int
    n: int
    k: int


def gridwise(cut: Cut, *, loops_by_tile: bool = True) -> Check:
    """The older GEMMs, on the pieces that `cut` makes."""

    def check(case: Case) -> Iterator[Refusal]:
        for piece in cut(case):
            yield from pieces.within_reach(case, piece)
            for gemm in _gemms(case, piece):
                yield from _whole_tiles(case, gemm, "mnk" if loops_by_tile else "mn")
                yield from _paired_steps(case, gemm)

    return check


def dl_depth(case: Case) -> Iterator[Refusal]:
    """The forward dl kind pads K to a multiple of K0, though its tile is K0 x K1 deep."""
    algorithm, [gemm] = case.algorithm, _gemms(case, *pieces.whole(case))
    depth, k1 = algorithm.thread_block.tile_size.k, algorithm.thread_config.k1
    k0 = depth // k1
    padded = _round_up(gemm.k, k0) if "k" in algorithm.gemm_specialization.padded else gemm.k
    if padded // k1 % k0:
        yield from multiple("tile", "The GEMM's K", gemm.k, depth, "the tile's")


def wmma_pointwise(case: Case) -> Iterator[Refusal]:
    """The 1x1 form of the backward-weight wmma kind pads only K."""
    if case.instance.specialization is Specialization.FILTER_1X1_STRIDE1_PAD0:
        [gemm] = _gemms(case, *pieces.whole(case))
        yield from _unpadded(case, gemm, "mn")


def pipelined_forward(case: Case) -> Iterator[Refusal]:
    """CK measures the padded matrices, as if the input had been unfolded in memory."""
    [piece] = pieces.by_batch(case)
    [gemm], algorithm = _gemms(case, piece), case.algorithm
    tile, padded = algorithm.thread_block.tile_size, algorithm.gemm_specialization.padded
    sizes = (
        _round_up(size, getattr(tile, axis)) if axis in padded else size
        for axis, size in gemm._asdict().items()
    )
    yield from pieces.within_reach(case, piece)
    yield from _whole_tiles(case, gemm, "k")
    yield from _fills_pipeline(case, gemm, case.wave_size)
    yield from _matrices(case, Gemm(*sizes))


def pipelined_weight(*, always_wave64: bool = False) -> Check:
    """A backward-weight GEMM. One op reads the depth of its wave64 pipeline on every device."""

    def check(case: Case) -> Iterator[Refusal]:
        [piece] = pieces.whole(case)
        [gemm] = _gemms(case, piece)
        yield from pieces.within_reach(case, piece)
        yield from _fills_pipeline(case, gemm, 64 if always_wave64 else case.wave_size)

    return check


def explicit(case: Case) -> Iterator[Refusal]:
    """A plain batched GEMM."""
    [gemm] = _gemms(case, *pieces.whole(case))
    yield from _whole_tiles(case, gemm, "mnk")
    yield from _fills_pipeline(case, gemm, case.wave_size)
    yield from _matrices(case, gemm)


def phases(shape: Shape) -> list[int]:
    """Along each axis, the GEMMs into which strides split backward data."""
    return [s // gcd(s, d) for s, d in zip(shape.strides, shape.dilations, strict=True)]


def _gemms(case: Case, piece: Piece) -> list[Gemm]:
    shape, merged = case.shape, getattr(case.algorithm, "num_groups_to_merge", 1)
    c, k = shape.input_channels, shape.output_channels
    pixels, window = piece.batch * prod(piece.output), c * prod(shape.filter)
    if case.direction is Direction.FORWARD:
        return [Gemm(pixels * merged, k * merged, window)]
    if case.direction is Direction.BACKWARD_WEIGHT:
        return [Gemm(k * merged, window * merged, pixels)]
    # Each phase gets its share of the filter's taps, rounded up or down.
    rows, taps = piece.batch, []
    for axis, count in enumerate(phases(shape)):
        rows *= len(phase_rows(shape, axis, count))
        taps.append({ceil_div(shape.filter[axis], count), shape.filter[axis] // count} - {0})
    return [Gemm(rows, c, k * prod(each)) for each in product(*taps)]


def phase_rows(shape: Shape, axis: int, count: int) -> range:
    """The rows that each of an axis's `count` GEMMs has, counted in strides from the padding."""
    stride, pad = shape.strides[axis], shape.pads[axis]
    reached = shape.output[axis] + ceil_div(shape.reach[axis] - 1, stride)
    begin = max(pad - shape.dilations[axis] * (count - 1), 0) // stride
    return range(begin, min(reached, ceil_div(pad + shape.image[axis] - 1, stride) + 1))


def _whole_tiles(case: Case, gemm: Gemm, axes: str) -> Iterator[Refusal]:
    padded = case.algorithm.gemm_specialization.padded
    return _unpadded(case, gemm, (axis for axis in axes if axis not in padded))


def _unpadded(case: Case, gemm: Gemm, axes: Iterable[str]) -> Iterator[Refusal]:
    tile = case.algorithm.thread_block.tile_size
    for axis in axes:
        name, why = f"The GEMM's {axis.upper()}", "the tile's, since it is not padded"
        yield from multiple("tile", name, getattr(gemm, axis), getattr(tile, axis), why)


def _steps(case: Case, gemm: Gemm) -> int:
    return ceil_div(gemm.k, case.algorithm.thread_block.tile_size.k)


def _paired_steps(case: Case, gemm: Gemm) -> Iterator[Refusal]:
    stages = getattr(case.algorithm, "num_gemm_k_prefetch_stages", 1)
    if stages == 2 or getattr(case.algorithm, "pipeline_version", None) is PipelineVersion.V2:
        name, why = "The number of tiles along K", "since the main loop takes two at once"
        yield from multiple("pipeline", name, _steps(case, gemm), 2, why)


def _fills_pipeline(case: Case, gemm: Gemm, wave_size: int) -> Iterator[Refusal]:
    steps, stages = _steps(case, gemm), _prefetched_tiles(case, wave_size)
    if steps <= stages:
        depth = case.algorithm.thread_block.tile_size.k
        yield Refusal(
            "pipeline",
            f"The GEMM's K is {gemm.k}, but must be over {stages * depth}, since the pipeline "
            f"prefetches {stages} tiles of {depth}.",
        )


def _prefetched_tiles(case: Case, wave_size: int) -> int:
    """The steps that the main loop must exceed. Pipeline v1 takes any number."""
    algorithm = case.algorithm
    match algorithm.block_gemm_pipeline.pipeline_version:
        case PipelineVersion.V1:
            return 0
        case PipelineVersion.V2:
            block, (a, b, _) = algorithm.thread_block, case.instance.signature.gemm
            tile, in_flight = block.tile_size, 32768 // max(4 * wave_size // block.block_size, 1)
            size = (tile.m * a.data_type.bytes + tile.n * b.data_type.bytes) * tile.k
            return min(max(ceil_div(in_flight, size), 2), 8)
        case PipelineVersion.V3:
            return 2
    return 2 if getattr(algorithm, "direct_load", False) else 3


def _matrices(case: Case, gemm: Gemm) -> Iterator[Refusal]:
    sizes = gemm.m * gemm.k, gemm.n * gemm.k, gemm.m * gemm.n
    for operand, size in zip(case.instance.signature.gemm, sizes, strict=True):
        yield from pieces.two_gb(f"The {operand.role} as a matrix", size * operand.data_type.bytes)


def _round_up(value: int, step: int) -> int:
    return ceil_div(value, step) * step
