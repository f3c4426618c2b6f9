"""What one arch gets from a catalog, and the JSON that tells the build's actions about it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import cast

from ckb.describe import Description
from ckb.emit.sources import ShardSource, bind_symbol, create_symbol, fp8_format
from ckb.kinds import kind_of, signature_literal, tiling
from ckb.model import Instance
from ckb.model.arch import Arch
from ckb.plan.policy import Policy, decide
from ckb.plan.shards import Shard
from ckb_actions import schema


class ArchPlan:
    """The shards of a catalog, sorted by one arch's verdict."""

    def __init__(self, arch: Arch, shards: Sequence[Shard], policy: Policy | None) -> None:
        self.arch, self.policy = arch, policy
        self._policies = {policy or each.policy for shard in shards for each in shard.instances}
        self.usable: list[ShardSource] = []
        self.known_empty: list[ShardSource] = []
        self.skipped: list[Instance] = []
        # Bazel tends to start actions in the order in which it meets them.
        for shard in sorted(shards, key=lambda shard: -shard.cost.device_seconds):
            verdict = decide(shard.instances[0], arch, policy)
            source = ShardSource(shard, fp8_format(shard.instances[0].signature, arch))
            if verdict.built:
                (self.usable if verdict.usable else self.known_empty).append(source)
            else:
                self.skipped += shard.instances

    @property
    def built(self) -> list[ShardSource]:
        """The shards that get a target."""
        return self.usable + self.known_empty

    @property
    def refusal(self) -> str:
        """Why the arch gets no library, or nothing if it gets one."""
        if self.usable:
            return ""
        first = self.skipped[0] if self.skipped else self.known_empty[0].shard.instances[0]
        reason = decide(first, self.arch, self.policy).reason
        return f"No instance is usable on {self.arch}. For {first.name}: {reason}"

    def to_json(self, **header: object) -> str:
        """The input of the index and the manifest, with one instance a line."""
        built = [
            self._built(each, source) for source in self.built for each in source.shard.instances
        ]
        skipped = [self._entry(each) for each in self.skipped]
        lists: dict[str, Sequence[schema.Entry]] = {"instances": built, "skipped": skipped}
        fields = {"arch": str(self.arch), "policy": ", ".join(sorted(self._policies)), **header}
        lines = [f'"{key}": {json.dumps(value)}' for key, value in fields.items()]
        for key, entries in lists.items():
            rows = map(json.dumps, sorted(entries, key=lambda entry: entry["name"]))
            lines.append(f'"{key}": [\n' + ",\n".join(rows) + "\n]")
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def _entry(self, instance: Instance) -> schema.Entry:
        verdict = decide(instance, self.arch, self.policy)
        return {
            "name": instance.name,
            "arch": str(self.arch),
            **_facts(instance),
            "usable": verdict.usable,
            "reason": verdict.reason,
        }

    def _built(self, instance: Instance, source: ShardSource) -> schema.Planned:
        kind, signature = kind_of(instance), instance.signature
        return {
            **self._entry(instance),
            "fp8_format": source.fp8,
            "factories": [cast(schema.Slot, asdict(slot)) for slot in instance.factories],
            "shard": source.name,
            "linkage": {
                "create": create_symbol(instance, source.fp8),
                "bind": None if kind.native else bind_symbol(signature, source.fp8),
                "signature": signature_literal(signature),
                "tiling": tiling(instance).literal,
            },
        }


@cache
def _facts(instance: Instance) -> schema.Facts:
    """What is the same on every arch."""
    description, signature = Description(instance), instance.signature
    return {
        "kind": instance.algorithm.kind,
        "direction": signature.direction,
        "signature": signature.slug,
        "spatial_dim": signature.spatial_dim,
        "data_type": signature.data_type,
        "brief": description.brief(),
        "ck_type": description.cpp_type(),
    }
