"""What specializations and merged groups ask of the filter and the channels."""

from collections.abc import Iterator
from math import prod

from ckb.model import Direction, Specialization
from ckb.problems.problem import by
from ckb.problems.support.case import Case, Refusal, multiple


def specialization(case: Case) -> Iterator[Refusal]:
    """CK's backward ops treat filter_1x1_pad0 as the default, and all its ops do so with odd_c."""
    promise, shape = case.instance.specialization, case.shape
    if promise is Specialization.FILTER_1X1_STRIDE1_PAD0:
        yield from pointwise(case)
    elif promise is Specialization.FILTER_1X1_PAD0:
        if case.direction is Direction.FORWARD or case.algorithm.kind == "tile":
            yield from pointwise(case, any_stride=True)
    elif promise is Specialization.FILTER_3X3:
        if set(shape.filter) != {3}:
            yield Refusal("filter", f"The filter is {by(shape.filter)}, but its sides must be 3.")
        yield from _one_channel("C", shape.input_channels, "the filter_3x3 form")


def pointwise(case: Case, *, any_stride: bool = False) -> Iterator[Refusal]:
    """A filter of one pixel, with no padding."""
    shape = case.shape
    if max(shape.filter) > 1:
        yield Refusal("filter", f"The filter is {by(shape.filter)}, but its sides must be 1.")
    if any(shape.pads):
        yield Refusal("filter", f"The pads are {by(shape.pads)}, but must be 0.")
    if max(shape.strides) > 1 and not any_stride:
        yield Refusal("filter", f"The strides are {by(shape.strides)}, but must be 1.")


def merged_groups(case: Case) -> Iterator[Refusal]:
    """Only groups of one channel are merged. Backward weight fits them all in one tile."""
    merged, shape = case.algorithm.num_groups_to_merge, case.shape
    if merged == 1:
        return
    yield from multiple("merged-groups", "G", shape.groups, merged, "the groups that are merged")
    yield from _one_channel("C", shape.input_channels, "merging groups")
    if case.direction is Direction.BACKWARD_WEIGHT:
        yield from _one_channel("K", shape.output_channels, "merging groups")
        tile, columns = case.algorithm.thread_block.tile_size, merged * prod(shape.filter)
        if merged > tile.m or columns > tile.n:
            yield Refusal(
                "merged-groups",
                f"{merged} merged filters take {merged}x{columns}, but must fit in one tile of "
                f"{tile.m}x{tile.n}.",
            )


def _one_channel(name: str, channels: int, purpose: str) -> Iterator[Refusal]:
    if channels != 1:
        yield Refusal("depthwise", f"{name} is {channels}, but {purpose} needs 1.")
