"""The limits of the tile kind, as kernels/tile/include/ckb/tile/implicit_gemm.hpp has them."""

from collections.abc import Iterator
from math import prod

from ckb.model import Direction
from ckb.problems.support.case import Case, Refusal
from ckb.problems.support.gemms import phases


def limits(case: Case) -> Iterator[Refusal]:
    """Bytes and pixels are counted in 32 bits, and groups in 16."""
    shape = case.shape
    sides = zip(shape.image, shape.pads, shape.strides, strict=True)
    pixels = shape.batch * prod(size + 2 * pad + stride for size, pad, stride in sides)
    counts = [("groups", shape.groups, 2**16 - 1), ("padded pixels", pixels, 2**31 - 1)]
    for each in case.instance.signature.gemm:
        size = shape.elements(each.role) * each.data_type.bytes
        counts.append((f"bytes of {each.role}", size, 2**31 - 1))
    if case.direction is Direction.BACKWARD_DATA:
        counts.append(("GEMMs", prod(map(min, shape.filter, phases(shape))), 128))
    for name, count, most in counts:
        if count > most:
            yield Refusal("size", f"There are {count:,} {name}, but the limit is {most:,}.")
