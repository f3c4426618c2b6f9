"""Kernels load and store whole vectors, so a vector's width must divide the axis it runs along."""

from collections.abc import Iterator
from math import prod

from ckb.kinds.base.tiling import skips_transpose, transposes
from ckb.kinds.base.widths import widths
from ckb.model import Direction
from ckb.problems.support.case import Case, Refusal, multiple

_ACCESSES = ("loads", "loads", "stores")


def along_channels(case: Case) -> Iterator[Refusal]:
    """The usual case: K for the output, and C for the input and the weight."""
    return _along(case, *_channels(case))


def along_channels_or_m(case: Case) -> Iterator[Refusal]:
    """The xdl kind can also load A along M: across pixels in NCHW, and otherwise across groups."""
    a, b, e = _channels(case)
    if skips_transpose(case.instance):
        a = e = "The image's area", prod(case.shape.image)
    elif case.algorithm.transfer.a.lds_transfer.src_vector_dim == 1:
        a = "G", case.shape.groups
    return _along(case, a, b, e)


def along_filter_rows(case: Case) -> Iterator[Refusal]:
    """The two_stage kind can load across merged groups, or across a row of unpadded pixels."""
    shape, (a, b, e) = case.shape, _channels(case)
    if case.algorithm.num_groups_to_merge > 1:
        a = b = None
    elif shape.groups == 1 and shape.pads[-1] == 0:
        b = "C times the filter's width", shape.input_channels * shape.filter[-1]
    return _along(case, a, b, e)


def along_output_channels(case: Case) -> Iterator[Refusal]:
    """The backward-weight dl kind tests K against its loads of the input, and ckb tests C."""
    a, b, e = _channels(case)
    yield from _along(case, a, b, e)
    yield from _along(case, None, a, None)


def transposing_kernels(case: Case) -> Iterator[Refusal]:
    """These run along the pixels on one side, and along all the groups' channels on the other."""
    if not transposes(case.instance):
        return
    shape, (channels, image, output) = case.shape, _transpose_widths(case)
    for name, length, width in (
        ("G times C", shape.groups * shape.input_channels, channels),
        ("G times K", shape.groups * shape.output_channels, channels),
        ("The image's area", prod(shape.image), image),
        ("The output's area", prod(shape.output), output),
    ):
        yield from multiple("transpose", name, length, width, "the width of the transposes")


def _transpose_widths(case: Case) -> tuple[int, int, int]:
    algorithm, stores = case.algorithm, widths(case.instance)[2]
    if case.direction is Direction.FORWARD:
        return stores, stores, stores
    tile, cluster = algorithm.thread_block.tile_size, algorithm.transfer.c.thread_cluster_dims
    rows, columns = tile.m // cluster[1], tile.n // cluster[3]
    source = algorithm.transpose_transfer.src_scalar_per_vector
    target = min(rows, algorithm.transpose_transfer.dst_scalar_per_vector)
    if case.direction is Direction.BACKWARD_DATA:
        return stores, target, min(rows, source)
    return target, min(columns, source), min(columns, source)


_Axis = tuple[str, int] | None


def _channels(case: Case) -> list[_Axis]:
    c, k = ("C", case.shape.input_channels), ("K", case.shape.output_channels)
    return [k if role == "output" else c for role in case.direction.gemm_roles]


def _along(case: Case, *axes: _Axis) -> Iterator[Refusal]:
    roles = case.direction.gemm_roles
    for axis, width, role, access in zip(
        axes, widths(case.instance), roles, _ACCESSES, strict=True
    ):
        if axis:
            yield from multiple("vector-width", *axis, width, f"the width of the {role}'s {access}")
