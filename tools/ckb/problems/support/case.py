"""What every check is asked about, and what it answers."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ckb.model import Direction, Instance
from ckb.problems.problem import Shape


class Refusal(NamedTuple):
    """One reason why an instance can't run a problem."""

    rule: str
    message: str


class Case(NamedTuple):
    """An instance and a shape, on a device with waves of this size."""

    instance: Instance
    shape: Shape
    wave_size: int

    @property
    def algorithm(self) -> Any:  # noqa: ANN401
        """Untyped, because a check serves every kind that has the fields that it reads."""
        return self.instance.algorithm

    @property
    def direction(self) -> Direction:
        """The instance's direction."""
        return self.instance.signature.direction


Check = Callable[[Case], Iterable[Refusal]]


def multiple(rule: str, name: str, value: int, step: int, why: str) -> Iterator[Refusal]:
    """Refuse a value that is not a whole number of steps."""
    if value % step:
        yield Refusal(rule, f"{name} is {value}, but must be a multiple of {step}, {why}.")


def ceil_div(value: int, step: int) -> int:
    """The steps that it takes to cover a value."""
    return -(-value // step)
