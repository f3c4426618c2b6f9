"""What a catalog file does, done with Python objects."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any, TypeVar

from ckb.catalog.expand import violations
from ckb.catalog.factories import FactoryCheck
from ckb.catalog.format import FactoryRun, fold_name
from ckb.catalog.limits import MAX_INSTANCES, MAX_NAME_LENGTH
from ckb.catalog.parts import InvalidError, Parser, parse_algorithm, parser
from ckb.catalog.problems import CatalogError, Place, Problem, quote, suggest
from ckb.errors import CkbError
from ckb.library import Factory
from ckb.model import (
    Algorithm,
    Instance,
    Model,
    Signature,
    Specialization,
    instance_name,
    reconcile_policies,
)

_Part = TypeVar("_Part", Signature, Algorithm)
_M = TypeVar("_M", bound=Model)


def make_signature(**fields: object) -> Signature:
    """A signature from the keys and values that a catalog gives one."""
    return _make(parser(Signature), "Signature", fields)


def make_algorithm(kind: str, **fields: object) -> Algorithm:
    """An algorithm from the keys and values that a catalog gives one."""
    return _make(parse_algorithm, "Algorithm", {"kind": kind, **fields})


def product(
    signatures: Mapping[str, Signature] | Iterable[Signature] | Signature,
    algorithms: Mapping[str, Algorithm] | Iterable[Algorithm] | Algorithm,
    specializations: Iterable[Specialization | str] = (Specialization.DEFAULT,),
) -> tuple[Instance, ...]:
    """An instance for each combination, as an entry of a catalog gives.

    The keys of a mapping go into the instances' names. Without keys, each part's `slug` does.
    The result is not validated, so that a search can drop what `check` refuses.
    """
    of_signatures, of_algorithms = _named(signatures), _named(algorithms)
    words = [specializations] if isinstance(specializations, str) else specializations
    chosen = [_specialization(word) for word in words]
    if (size := len(of_signatures) * len(of_algorithms) * len(chosen)) > MAX_INSTANCES:
        raise CkbError(f"this product has {size:,} instances. The limit is {MAX_INSTANCES:,}.")
    return tuple(
        Instance(instance_name(first, second, specialization), signature, algorithm, specialization)
        for (first, signature), specialization, (second, algorithm) in itertools.product(
            of_signatures, chosen, of_algorithms
        )
    )


def vary(model: _M, /, **changes: object) -> _M:
    """A copy of a signature or an algorithm with some fields changed.

    A dict changes only the keys that it has: `vary(x, thread_block={"tile_size": {"k": 64}})`.
    """
    return _make(parser(type(model)), type(model).__name__, _overlay(model.model_dump(), changes))


def validated(
    instances: Iterable[Instance], *, factories: Iterable[Factory] | None = None
) -> tuple[Instance, ...]:
    """The instances sorted by name, after the checks that `load` makes.

    Raises CatalogError with every mistake.
    """
    ordered = reconcile_policies(sorted(instances, key=lambda instance: instance.name))
    if not ordered:
        raise CkbError("there are no instances.")
    problems = [*_name_problems(ordered), *_slot_problems(ordered, FactoryCheck(factories))]
    problems += (
        Problem(
            Place(each.name, 0, found.path), found.message, found.remedy, found.rule, (each.name,)
        )
        for each in ordered
        for found in violations(each)
    )
    if problems:
        raise CatalogError(*problems)
    return ordered


def _make(parse: Parser[_M], subject: str, fields: object) -> _M:
    try:
        return parse(fields)
    except InvalidError as error:
        raise CatalogError(*_problems(error, subject)) from None


def _problems(error: InvalidError, subject: str, *keys: str | int) -> Iterator[Problem]:
    for path, message, remedy in error.mistakes:
        yield Problem(Place(subject, 0, keys + path), message, remedy)


def _name_problems(instances: Iterable[Instance]) -> Iterator[Problem]:
    for name, uses in Counter(instance.name for instance in instances).items():
        if uses > 1:
            yield Problem(Place(name), f"{uses} instances have this name.", "Rename one.")
        if len(name) > MAX_NAME_LENGTH:
            message = f"The name is longer than {MAX_NAME_LENGTH} characters."
            yield Problem(Place(name), message, "Shorten it.")


def _slot_problems(instances: Iterable[Instance], factories: FactoryCheck) -> Iterator[Problem]:
    occupants: dict[tuple[str, Signature, int], str] = {}
    for each in instances:
        for index, slot in enumerate(each.factories):
            try:
                parser(FactoryRun)(asdict(slot))
            except InvalidError as error:
                yield from _problems(error, each.name, "factories", index)
            else:
                if mistake := factories.mistake(each, slot.function):
                    yield from _problems(InvalidError([mistake]), each.name, "factories", index)
            key = (slot.function, each.signature, slot.position)
            if other := occupants.get(key):
                message = f"Position {slot.position} of {slot.function} is taken by {other}."
                yield Problem(Place(each.name, 0, ("factories", index)), message, "Change one.")
            occupants[key] = each.name


def _named(parts: Mapping[str, _Part] | Iterable[_Part] | _Part) -> list[tuple[str, _Part]]:
    if isinstance(parts, Model):
        return [(parts.slug, parts)]
    if not isinstance(parts, Mapping):
        return [(part.slug, part) for part in parts]
    try:
        return [(fold_name(name), part) for name, part in parts.items()]
    except ValueError as error:
        raise CkbError(str(error)) from None


def _specialization(word: str) -> Specialization:
    try:
        return Specialization(word)
    except ValueError:
        raise CkbError(
            f"unknown specialization {quote(word)}. {suggest(word, Specialization)}"
        ) from None


def _overlay(base: Any, changes: object) -> object:  # noqa: ANN401
    if isinstance(base, dict) and isinstance(changes, Mapping):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
