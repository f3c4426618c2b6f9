"""Reads the instance library of a CK tree into the model."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ckb.diagnostics import CkbError
from ckb.kinds import Registry
from ckb.library.functions import FactoryFunction, factory_functions
from ckb.library.text import SourceLine
from ckb.model import Algorithm, BaseSignature, FactorySlot, Instance, Specialization, instance_name
from ckb.operators import PINNED

_Op = tuple[BaseSignature, Algorithm, Specialization]


@dataclass(frozen=True)
class Factory:
    """One of CK's `add_device_*_instances` functions. Some names serve several signatures."""

    function: str
    signature: BaseSignature


@dataclass(frozen=True)
class Library:
    """`factories` has every function that CK declares or defines, those that add nothing too."""

    instances: tuple[Instance[Any], ...]
    factories: tuple[Factory, ...]


def read_library(ck_root: Path | str, registry: Registry | None = None) -> Library:
    """Reads a CK source tree with no compiler. Ops of the same C++ type become one instance."""
    kinds = registry or PINNED
    read_signature = cache(kinds.default_operator.read_interface)
    definitions: dict[Factory, SourceLine | None] = {}
    slots: defaultdict[_Op, list[FactorySlot]] = defaultdict(list)

    for function in factory_functions(Path(ck_root), kinds.default_operator):
        with _blame(function.place):
            factory = Factory(function.name, read_signature(function.interface))
        earlier = definitions.setdefault(factory, None)
        if function.ops is not None:
            if earlier:
                raise function.place.error(f"{function.name} is already defined at {earlier}")
            definitions[factory] = function.place
            for op, slot in _slots(function, factory.signature, kinds):
                slots[op].append(slot)

    return Library(tuple(_instance(*item, registry) for item in slots.items()), tuple(definitions))


def _slots(
    function: FactoryFunction, signature: BaseSignature, registry: Registry
) -> Iterator[tuple[_Op, FactorySlot]]:
    for position, added in enumerate(function.ops or ()):
        with _blame(added.place):
            op = registry.from_cpp(added.op)
            if op[0] != signature:
                raise CkbError(f"a {op[0].slug} op is added to a vector of {signature.slug} ops")
        yield op, FactorySlot(function.name, position, added.condition)


def _instance(op: _Op, slots: list[FactorySlot], registry: Registry | None) -> Instance:
    signature, algorithm, specialization = op
    name = instance_name(signature.slug, algorithm.slug, specialization)
    slots.sort(key=lambda slot: (slot.function, slot.position))
    return Instance(name, signature, algorithm, specialization, tuple(slots), registry=registry)


@contextmanager
def _blame(place: SourceLine) -> Iterator[None]:
    try:
        yield
    except CkbError as error:
        raise place.error(str(error)) from None
