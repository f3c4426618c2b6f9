"""A signature and an algorithm together: one C++ type."""

import re
from dataclasses import dataclass
from enum import auto

from ckb.errors import CkbError
from ckb.model.algorithm import Algorithm
from ckb.model.arch import Family
from ckb.model.base import Choice, digest
from ckb.model.choices import Specialization
from ckb.model.signature import Signature

NAME = re.compile(r"[a-z0-9_]+")


class Condition(Choice):
    """The devices on which a CK factory function adds an instance."""

    ALWAYS = auto()
    ONLY_GFX950 = auto()
    EXCEPT_GFX950 = auto()

    def holds_on(self, family: Family) -> bool:
        """Whether the instance is added on this family's processors."""
        if self is Condition.ALWAYS:
            return True
        return ("gfx950" in family.processors) == (self is Condition.ONLY_GFX950)


@dataclass(frozen=True, slots=True)
class FactorySlot:
    """A place in the list that one of CK's `add_device_*_instances` functions builds."""

    function: str
    position: int
    condition: Condition = Condition.ALWAYS


@dataclass(frozen=True, slots=True)
class Instance:
    """One kernel to build. `factories` is set on those that come from CK's library."""

    name: str
    signature: Signature
    algorithm: Algorithm
    specialization: Specialization = Specialization.DEFAULT
    factories: tuple[FactorySlot, ...] = ()

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise CkbError(f"instance name {self.name!r} may hold only a-z, 0-9 and underscores.")
        try:
            object.__setattr__(self, "specialization", Specialization(self.specialization))
        except ValueError:
            raise CkbError(
                f"instance {self.name}: unknown specialization {self.specialization!r}. "
                f"Use one of {', '.join(Specialization)}."
            ) from None

    @property
    def digest(self) -> str:
        """A short, stable hash of all that decides the C++ type. The name plays no part."""
        return digest(self.signature, self.algorithm.kind, self.algorithm, self.specialization)


def instance_name(signature: str, algorithm: str, specialization: Specialization) -> str:
    """The name of an instance, from the names of its signature and its algorithm."""
    suffix = "" if specialization == Specialization.DEFAULT else f"_{specialization}"
    return f"{signature}_{algorithm}{suffix}"
