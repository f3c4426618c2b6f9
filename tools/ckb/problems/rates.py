"""What a time means for a problem."""

from math import prod
from typing import NamedTuple

from ckb.operators.convolution.problem import Problem


class Rates(NamedTuple):
    """The bandwidth counts each tensor once, so it is the least that the kernel can have moved."""

    tflops: float
    gb_per_s: float


def rates(problem: Problem, milliseconds: float) -> Rates:
    """A product and its sum are two operations. Every direction has as many, padding included."""
    shape = problem.shape
    operations = 2 * shape.elements("output") * shape.input_channels * prod(shape.filter)
    moved = sum(shape.elements(x.role) * x.data_type.bytes for x in problem.signature.operands)
    if not milliseconds:
        return Rates(0, 0)
    return Rates(operations / milliseconds / 1e9, moved / milliseconds / 1e6)
