"""What tiles cover beyond their tensors, as kernels/runtime/src/ck_reach.cpp has it.

CK drops a store by adding 2^31 to its 32-bit offset. Where a tile overhangs its tensor past 2^31
bytes, that sum wraps, and the store lands in the tensor after all.
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from ckb.kinds.base.tiling import skips_transpose, tiling
from ckb.model import Direction, Layout, Operand
from ckb.problems.problem import packed_layout
from ckb.problems.support import gemms
from ckb.problems.support.case import Case, Check, Refusal, ceil_div
from ckb.problems.support.pieces import Cut, Piece, two_gb

_WITH_WORKSPACE = ("two_stage", "multi_d", "explicit_gemm")
_WORKSPACE_BYTES = 4
# The kernel that converts a workspace to the weight's type overhangs it by up to this.
_CONVERSION_TILE = 256


class _Axis(NamedTuple):
    length: int
    stride: int


def tiles(cut: Cut) -> Check:
    """Each kernel's tiles stay within 2^31 bytes, on the pieces that `cut` makes."""

    def check(case: Case) -> Iterator[Refusal]:
        result = case.instance.signature.gemm.e
        for piece in cut(case):
            name = f"With all that its tiles overhang, the {result.role}"
            yield from two_gb(name, _result_span(case, piece))
            yield from _even_rows(case, piece)
            yield from _auxiliaries(case, piece)
            if tiling(case.instance).transposes:
                yield from _transposes(case, piece)

    return check


def _result_span(case: Case, piece: Piece) -> int:
    result, tile = case.instance.signature.gemm.e, tiling(case.instance)
    groups, first, channels, *space = _axes(case, result, piece, _gemm_layout(case, result))
    size = result.data_type.bytes
    if case.direction is Direction.FORWARD:
        merged, pixels = groups._replace(length=tile.merged_groups), [first, *space]
        if not skips_transpose(case.instance):
            pixels = [_Axis(_count(pixels), space[-1].stride)]
        return _image_span(case, [*pixels, merged], [channels, merged]) * size
    if case.direction is Direction.BACKWARD_DATA:
        return _backward_data_span(case, first, channels, space) * size
    span = 1 + _tiled([first], tile.m) + _tiled([_Axis(_count([channels, *space]), 1)], tile.n)
    if case.algorithm.kind in _WITH_WORKSPACE:
        return (_tiled([groups]) + span + _CONVERSION_TILE) * max(size, _WORKSPACE_BYTES)
    return span * size


def _image_span(case: Case, pixels: Sequence[_Axis], channels: Sequence[_Axis]) -> int:
    """A GEMM on channels-first tensors has the channels along M."""
    tile = tiling(case.instance)
    rows, columns = (channels, pixels) if skips_transpose(case.instance) else (pixels, channels)
    return 1 + _tiled(rows, tile.m) + _tiled(columns, tile.n)


def _backward_data_span(case: Case, batch: _Axis, channels: _Axis, space: Sequence[_Axis]) -> int:
    """A phase's pixels may lie in the padding. Those before the tensor wrap to its end."""
    shape, pixels, first, last_phase = case.shape, [batch], 0, 0
    for axis, count in enumerate(gemms.phases(shape)):
        stride, step = shape.strides[axis], space[axis].stride
        rows = gemms.phase_rows(shape, axis, count)
        first += (rows.start * stride - shape.pads[axis]) * step
        last_phase += (min(count, shape.filter[axis]) - 1) * shape.dilations[axis] * step
        pixels.append(_Axis(max(len(rows), 1), stride * step))
    tensor = 1 + _tiled([batch, channels, *space])
    return max(first + last_phase + _image_span(case, pixels, [channels]), tensor - first)


def _even_rows(case: Case, piece: Piece) -> Iterator[Refusal]:
    """CK takes a piece of the output for a matrix, with one stride from each pixel to the next."""
    cut = [axis for axis, size in enumerate(piece.output) if size != case.shape.output[axis]]
    if cut and prod(piece.output[: cut[-1]]) > 1:
        message = (
            "CK would cut the image across its rows, and then write them as if they were whole."
        )
        yield Refusal("size", message)


def _auxiliaries(case: Case, piece: Piece) -> Iterator[Refusal]:
    """CK measures the result, but not the auxiliaries, whose type may be wider."""
    result, merged = case.instance.signature.gemm.e, tiling(case.instance).merged_groups
    for layout, data_type in zip(result.auxiliary_layouts, result.auxiliary_types, strict=True):
        groups, *others = _axes(case, result, piece, layout)
        span = 1 + _tiled([groups._replace(length=merged), *others])
        yield from two_gb(f"An auxiliary tensor of the {result.role}", span * data_type.bytes)


def _transposes(case: Case, piece: Piece) -> Iterator[Refusal]:
    """The ops differ in which of the tile's sides they use for which axis."""
    gemm, tile = case.instance.signature.gemm, tiling(case.instance)
    for each in gemm:
        if each.layout != (copy := _gemm_layout(case, each)):
            target = each.layout if each is gemm.e else copy
            groups, first, channels, *space = _axes(case, each, piece, target)
            sides = [first, groups, channels], space
            if each.role == "weight":
                sides = [groups, first, *space], [channels]
            span = 1 + sum(max(_tiled(side, tile.m), _tiled(side, tile.n)) for side in sides)
            name = f"With all that its tiles overhang, the transposed {each.role}"
            yield from two_gb(name, span * each.data_type.bytes)


def _gemm_layout(case: Case, operand: Operand) -> Layout:
    if tiling(case.instance).transposes:
        return packed_layout(operand.role, len(case.shape.image), channels_last=True)
    return operand.layout


def _axes(case: Case, operand: Operand, piece: Piece, layout: Layout) -> list[_Axis]:
    """A piece's lengths and the whole tensor's strides, in CK's order of axes."""
    role, dim = operand.role, len(piece.image)
    lengths = used = case.shape.lengths(role)
    if role == "weight":
        names = f"GKC{'ZYX'[-dim:]}"
    else:
        channels, space = ("C", piece.image) if role == "input" else ("K", piece.output)
        names, used = f"GN{channels}{'DHW'[-dim:]}", (lengths[0], piece.batch, lengths[2], *space)
    strides, stride = [0] * len(names), 1
    for axis in map(names.index, reversed(layout.replace("_", ""))):
        strides[axis], stride = stride, stride * lengths[axis]
    return list(map(_Axis, used, strides))


def _count(axes: Sequence[_Axis]) -> int:
    return prod(each.length for each in axes)


def _tiled(axes: Sequence[_Axis], tile: int = 1) -> int:
    """The largest offset in whole tiles along axes that count as one, slowest first."""
    return _largest_offset(axes, ceil_div(_count(axes), tile) * tile)


def _largest_offset(axes: Sequence[_Axis], elements: int) -> int:
    """Elements past the end prolong the slowest axis."""
    if not axes:
        return 0
    (_, stride), rest = axes[0], axes[1:]
    whole, more = divmod(elements - 1, _count(rest))
    last = whole * stride + _largest_offset(rest, more + 1)
    before = (whole - 1) * stride + sum((each.length - 1) * each.stride for each in rest)
    return max(last, before) if whole else last
