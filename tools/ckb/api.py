"""The stages joined up, with archs and policies taken as people write them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ckb.catalog import validated
from ckb.catalog.problems import quote, suggest
from ckb.errors import CkbError
from ckb.library import Factory
from ckb.model import Instance
from ckb.model.arch import DEFAULT_ARCHS, Arch, parse_archs
from ckb.plan.policy import Policy, decide
from ckb.plan.shards import DEFAULT_SHARD_SIZE

Archs = str | Arch | Iterable[str | Arch]
"""`"gfx942;gfx90a:xnack+"`, or a list of target IDs."""


@dataclass(frozen=True, slots=True)
class Pair:
    """The fate of one instance on one arch. `reason` is empty exactly when it is usable."""

    instance: Instance
    arch: Arch
    built: bool
    usable: bool
    reason: str

    @property
    def status(self) -> Literal["built", "unusable", "skipped"]:
        """An unusable pair is built as the policy says, but its kernels are empty."""
        return "built" if self.usable else "unusable" if self.built else "skipped"

    def as_dict(self) -> dict[str, object]:
        """What `ckb list --json` prints."""
        instance, signature = self.instance, self.instance.signature
        return {
            "instance": instance.name,
            "arch": str(self.arch),
            "kind": instance.algorithm.kind,
            "direction": signature.direction,
            "spatial_dim": signature.spatial_dim,
            "data_type": signature.data_type,
            "specialization": instance.specialization,
            "built": self.built,
            "usable": self.usable,
            "reason": self.reason,
        }


def pairs(
    instances: Iterable[Instance],
    archs: Archs = DEFAULT_ARCHS,
    policy: Policy | str | None = None,
) -> list[Pair]:
    """Whether each instance is built for each arch, and if not, why.

    A `policy` overrides the one that each instance has from its catalog.
    """
    archs, policy = _archs(archs), _policy(policy)
    return [Pair(each, arch, *decide(each, arch, policy)) for each in instances for arch in archs]


def count_usable(
    instances: Sequence[Instance],
    archs: Archs = DEFAULT_ARCHS,
    policy: Policy | str | None = None,
    *,
    required: bool = False,
) -> dict[str, int]:
    """The number of usable instances on each arch. If `required`, none is an error."""
    archs, policy = _archs(archs), _policy(policy)
    counts = {str(a): sum(decide(each, a, policy).usable for each in instances) for a in archs}
    if required and (bare := [arch for arch, count in counts.items() if not count]):
        reasons = (
            f"For {pair.instance.name} on {pair.arch}: {pair.reason}"
            for pair in pairs(instances[:1], bare, policy)
        )
        raise CkbError("\n  ".join([f"no instance is usable on {', '.join(bare)}.", *reasons]))
    return counts


def generate(
    instances: Iterable[Instance],
    out: str | os.PathLike[str],
    archs: Archs = DEFAULT_ARCHS,
    policy: Policy | str | None = None,
    *,
    shard_size: int = DEFAULT_SHARD_SIZE,
    factories: Sequence[Factory] = (),
) -> list[Path]:
    """Validate the instances, write what Bazel would build, and return the files.

    With `Library.factories`, the libraries can stand in for CK's.
    """
    from ckb.emit import render_repository, write_folder  # Jinja2 is slow to import.

    files = render_repository(
        validated(instances, factories=factories or None),
        _archs(archs),
        policy=_policy(policy),
        shard_size=shard_size,
        factories=factories,
    )
    write_folder(Path(out), files)
    return [Path(out, name) for name in sorted(files)]


def _archs(archs: Archs) -> tuple[Arch, ...]:
    return parse_archs(str(archs) if isinstance(archs, str | Arch) else map(str, archs))


def _policy(name: str | None) -> Policy | None:
    try:
        return None if name is None else Policy(name)
    except ValueError:
        raise CkbError(f"unknown policy {quote(name)}. {suggest(name, Policy)}") from None
