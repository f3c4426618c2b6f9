"""Runs a kind's rules, so that a bad instance is refused before anything is compiled."""

from functools import cache

from ckb.kinds import KINDS, find_kind, kind_of
from ckb.kinds.base.kind import Violation, violation
from ckb.model import Algorithm, Instance, Signature, Specialization
from ckb.model.arch import Family
from ckb.validate.common import check_compute_types, check_fields, check_signature

__all__ = ["Violation", "check", "check_on"]


def check(instance: Instance) -> list[Violation]:
    """Every reason why the instance is wrong on all archs."""
    return list(_check(instance.signature, instance.algorithm, instance.specialization))


def check_on(instance: Instance, family: Family) -> list[Violation]:
    """Every reason why the instance can't work on a family. For a wrong instance, `check`'s."""
    return check(instance) or [
        found
        for rule in kind_of(instance).arch_rules
        for found in rule(instance, instance.algorithm, family)
    ]


@cache
def _check(
    signature: Signature, algorithm: Algorithm, specialization: Specialization
) -> tuple[Violation, ...]:
    malformed = check_signature(signature)
    kind = find_kind(signature.direction, algorithm.kind)
    if kind is None:
        names = ", ".join(each.name for each in KINDS if each.direction is signature.direction)
        message = f"There is no {algorithm.kind} kernel for {signature.direction}."
        return (
            *malformed,
            violation("direction", "algorithm.kind", message, f"Use one of {names}."),
        )
    instance = Instance("checked", signature, algorithm, specialization)
    found = [*check_compute_types(kind, signature), *check_fields(kind, algorithm)]
    for rule in kind.rules:
        found += rule(instance, algorithm)
    if malformed:
        # What a kind says of a signature that makes no sense would only repeat that.
        found = [each for each in found if each.path[0] != "signature"]
    return (*malformed, *dict.fromkeys(found))
