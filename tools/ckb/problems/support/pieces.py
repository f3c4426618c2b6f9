"""CK's offsets reach 2 GB. Some ops cut a larger problem into pieces, and run a GEMM on each."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from ckb.kinds.base.tiling import transposes
from ckb.model import Operand
from ckb.problems.problem import Shape, Sizes, packed_layout
from ckb.problems.support.case import Case, Refusal, ceil_div

TWO_GB = 2**31
_MOST_CUTS = 15


class Piece(NamedTuple):
    """A part of the batch and of the image."""

    batch: int
    image: Sizes
    output: Sizes
    left_pads: Sizes


Cut = Callable[[Case], list[Piece]]


def whole(case: Case) -> list[Piece]:
    """No cut."""
    shape = case.shape
    return [Piece(shape.batch, shape.image, shape.output, shape.pads)]


def by_batch(case: Case) -> list[Piece]:
    """Equal parts of the batch, or single images if CK finds no small divisor."""
    [piece] = whole(case)
    least = ceil_div(_largest_image_span(case, piece), TWO_GB)
    if least == 1:
        return [piece]
    divisors = (d for d in range(least, isqrt(piece.batch) + 1) if piece.batch % d == 0)
    return [piece._replace(batch=piece.batch // next(divisors, piece.batch))]


def by_image(case: Case) -> list[Piece]:
    """Parts of the batch, then halves of the image, for as long as CK goes on cutting."""
    pieces, queue, cuts = [], deque(by_batch(case)), 0
    while queue:
        piece = queue.popleft()
        if cuts < _MOST_CUTS and _largest_image_span(case, piece) > TWO_GB:
            queue += _halves(case.shape, piece)
            cuts += 1
        else:
            pieces.append(piece)
    return pieces


def _halves(shape: Shape, piece: Piece) -> list[Piece]:
    for axis, (size, output, pad) in enumerate(zip(*piece[1:], strict=True)):
        stride, reach, half = shape.strides[axis], shape.reach[axis], output // 2
        left_end, right_start = (half - 1) * stride + reach, half * stride
        if half and right_start > pad and left_end <= pad + size:
            right = min(size + pad - right_start, (output - half - 1) * stride + reach)
            return [
                _with_axis(piece, axis, left_end - pad, half, pad),
                _with_axis(piece, axis, right, output - half, 0),
            ]
    return [piece]


def _with_axis(piece: Piece, axis: int, *values: int) -> Piece:
    pairs = zip(piece[1:], values, strict=True)
    return Piece(piece.batch, *((*old[:axis], new, *old[axis + 1 :]) for old, new in pairs))


def within_reach(case: Case, piece: Piece) -> Iterator[Refusal]:
    """What a GEMM touches of each tensor spans at most 2 GB."""
    merged = getattr(case.algorithm, "num_groups_to_merge", 1)
    for operand in case.instance.signature.gemm:
        span = _span(case, operand, piece, merged)
        yield from two_gb(f"What one GEMM spans of the {operand.role}", span)


def transposed_copies(case: Case) -> Iterator[Refusal]:
    """A transpose takes a tensor whole."""
    if transposes(case.instance):
        for each in case.instance.signature.gemm:
            if each.role != "weight":
                size = case.shape.elements(each.role) * each.data_type.bytes
                yield from two_gb(f"The transposed {each.role}", size)


def countable(case: Case) -> Iterator[Refusal]:
    """ckb's runtime refuses tensors whose elements CK's 32-bit strides can't count."""
    for role in case.direction.gemm_roles:
        in_pieces = case.algorithm.kind == "large_tensor" and role != "weight"
        if not in_pieces and (count := case.shape.elements(role)) >= 2**31:
            yield Refusal("size", f"The {role} has {count:,} elements, but must have under 2^31.")


def two_gb(name: str, size: int) -> Iterator[Refusal]:
    """Refuse a size in bytes that a 32-bit offset can't reach."""
    if size > TWO_GB:
        yield Refusal("size", f"{name} is {size:,} bytes, but CK's limit is 2^31.")


def _largest_image_span(case: Case, piece: Piece) -> int:
    images = (each for each in case.instance.signature.gemm if each.role != "weight")
    return max(_span(case, each, piece, groups=1) for each in images)


def _span(case: Case, operand: Operand, piece: Piece, groups: int) -> int:
    """The bytes from the first to the last element that some groups of a piece have."""
    role, layout, lengths = operand.role, operand.layout, case.shape.lengths(operand.role)
    dim = len(piece.image)
    if transposes(case.instance):
        layout = packed_layout(role, dim, channels_last=True)
    if role == "weight":
        axes, used = f"GKC{'ZYX'[-dim:]}", (groups, *lengths[1:])
    else:
        channels, space = ("C", piece.image) if role == "input" else ("K", piece.output)
        axes, used = f"GN{channels}{'DHW'[-dim:]}", (groups, piece.batch, lengths[2], *space)
    return _extent(layout, axes, lengths, used) * operand.data_type.bytes


@lru_cache(maxsize=256)
def _extent(layout: str, axes: str, lengths: Sizes, used: Sizes) -> int:
    extent = stride = 1
    for axis in map(axes.index, reversed(layout.replace("_", ""))):
        extent += (used[axis] - 1) * stride
        stride *= lengths[axis]
    return extent
