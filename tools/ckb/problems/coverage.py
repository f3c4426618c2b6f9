"""Chooses the instances that can run some problems, and accounts for every problem."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from ckb.errors import CkbError
from ckb.model import Instance, Signature
from ckb.model.arch import Arch
from ckb.plan.policy import Policy, decide
from ckb.problems.heuristic import pick
from ckb.problems.problem import Problem
from ckb.problems.support import refusals


@dataclass(frozen=True)
class Outcome:
    """The fate of one problem on one arch. `reason` is empty exactly when it is covered."""

    problem: Problem
    arch: Arch
    signature: Signature
    """The signature of the instances, which is channels-last unless layouts are kept."""
    instances: tuple[Instance, ...]
    """Those of the chosen instances that can run it."""
    reason: str


@dataclass(frozen=True)
class Coverage:
    """The chosen instances, sorted by name, and an outcome for each problem and arch."""

    instances: tuple[Instance, ...]
    outcomes: tuple[Outcome, ...]

    @property
    def uncovered(self) -> tuple[Outcome, ...]:
        """The outcomes that have no instance."""
        return tuple(each for each in self.outcomes if not each.instances)


def cover(
    problems: Iterable[Problem],
    instances: Iterable[Instance],
    archs: Sequence[Arch],
    *,
    policy: Policy = Policy.DEFAULT,
    per_problem: int | None = None,
    keep_layouts: bool = False,
) -> Coverage:
    """Every instance that can run one of the problems or, with `per_problem`, a few for each.

    As MIOpen does, it runs every problem channels-last, unless `keep_layouts` is set.
    """
    if per_problem is not None and per_problem < 1:
        raise CkbError(f"{per_problem} instances a problem cover nothing. Ask for at least 1.")
    pool = _Pool(instances, policy)
    asked = {each: each if keep_layouts else each.channels_last() for each in problems}
    able = {(each, arch): pool.able(each, arch) for each in set(asked.values()) for arch in archs}
    if per_problem is None:
        chosen = {each.name: each for found in able.values() for each in found}
    else:
        chosen = {each.name: each for each in pick(able.values(), per_problem)}

    def outcome(problem: Problem, arch: Arch) -> Outcome:
        found = tuple(each for each in able[asked[problem], arch] if each.name in chosen)
        reason = "" if found else pool.why_none(asked[problem], arch)
        return Outcome(problem, arch, asked[problem].signature, found, reason)

    return Coverage(
        tuple(chosen[name] for name in sorted(chosen)),
        tuple(outcome(problem, arch) for problem in asked for arch in archs),
    )


class _Pool:
    """The instances to choose from."""

    def __init__(self, instances: Iterable[Instance], policy: Policy) -> None:
        self._policy = policy
        self._by_signature: defaultdict[Signature, list[Instance]] = defaultdict(list)
        for each in sorted(instances, key=lambda instance: instance.name):
            self._by_signature[each.signature].append(each)
        self._usable = cache(self._find_usable)
        self._answers: defaultdict[tuple[Problem, int], dict[str, bool]] = defaultdict(dict)

    def _find_usable(self, signature: Signature, arch: Arch) -> list[Instance]:
        return [i for i in self._by_signature[signature] if decide(i, arch, self._policy).usable]

    def able(self, problem: Problem, arch: Arch) -> list[Instance]:
        usable = self._usable(problem.signature, arch)
        # Of the arch, only the wave size bears on a shape.
        answers = self._answers[problem, arch.family.wave_size]
        for each in usable:
            if each.name not in answers:
                answers[each.name] = not any(refusals(each, problem.shape, arch))
        return [each for each in usable if answers[each.name]]

    def why_none(self, problem: Problem, arch: Arch) -> str:
        slug, matching = problem.signature.slug, self._by_signature[problem.signature]
        if not matching:
            return f"No instance has the signature {slug}."
        if usable := self._usable(problem.signature, arch):
            reasons = {
                each.name: list(
                    dict.fromkeys(r.message for r in refusals(each, problem.shape, arch))
                )
                for each in usable
            }
            nearest = min(reasons, key=lambda name: len(reasons[name]))
            return (
                f"No instance takes these sizes. Nearest is {nearest}: {' '.join(reasons[nearest])}"
            )
        # An instance that the policy would build has the more telling reason.
        verdicts = [decide(each, arch, self._policy) for each in matching]
        reason = max(verdicts, key=lambda verdict: verdict.built).reason
        return f"No {slug} instance is usable on this arch. {reason}"
