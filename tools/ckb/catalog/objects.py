"""What a catalog file does, done with Python objects."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from ckb.catalog.expand import violations
from ckb.catalog.format import fold_name
from ckb.catalog.limits import MAX_INSTANCES, MAX_NAME_LENGTH
from ckb.catalog.mistakes import explain
from ckb.catalog.problems import CatalogError, Place, Problem, quote, suggest
from ckb.errors import CkbError
from ckb.model import Algorithm, Instance, Model, Signature, Specialization, instance_name

_Part = TypeVar("_Part", Signature, Algorithm)
_M = TypeVar("_M", bound=Model)


def product(
    signatures: Mapping[str, Signature] | Iterable[Signature],
    algorithms: Mapping[str, Algorithm] | Iterable[Algorithm],
    specializations: Iterable[Specialization | str] = (Specialization.DEFAULT,),
) -> tuple[Instance, ...]:
    """An instance for each combination, as an entry of a catalog gives.

    The keys of a mapping go into the instances' names. Without keys, each part's `slug` does.
    The result is not validated, so that a search can drop what `check` refuses.
    """
    of_signatures, of_algorithms = _named(signatures, Signature), _named(algorithms, Algorithm)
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
    try:
        return type(model).model_validate(_overlay(model.model_dump(), changes))
    except ValidationError as error:
        found = explain(error, type(model))
        problems = (Problem(Place(type(model).__name__, 0, p), m, r) for p, m, r in found)
        raise CatalogError(*problems) from None


def validated(instances: Iterable[Instance]) -> tuple[Instance, ...]:
    """The instances sorted by name, after the checks that `load` makes.

    Raises CatalogError with every mistake.
    """
    ordered = tuple(sorted(instances, key=lambda instance: instance.name))
    if not ordered:
        raise CkbError("there are no instances.")
    problems = []
    for name, uses in Counter(instance.name for instance in ordered).items():
        if uses > 1:
            problems.append(
                Problem(Place(name), f"{uses} instances have this name.", "Rename one.")
            )
        if len(name) > MAX_NAME_LENGTH:
            message = f"The name is longer than {MAX_NAME_LENGTH} characters."
            problems.append(Problem(Place(name), message, "Shorten it."))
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


def _named(
    parts: Mapping[str, _Part] | Iterable[_Part], model: type[_Part]
) -> list[tuple[str, _Part]]:
    if isinstance(parts, model):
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
