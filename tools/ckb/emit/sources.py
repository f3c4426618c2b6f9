"""The generated C++: shards, which hold kernels, and bindings, which tie them to interfaces."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from ckb.emit.templating import render
from ckb.kinds import Registry
from ckb.library import Factory
from ckb.model import BaseSignature, Instance
from ckb.model.arch import Arch
from ckb.operators import kind_of, registry_of
from ckb.plan.shards import Shard

Fp8Format = str | None
"""The format that a source is compiled for, or None if its types are the same for both."""

_MOST_NAMED = 6
_OWN_HEADERS = {"ckb": "@ckb//kernels/runtime:headers", "ckb/tile": "@ckb//kernels/tile"}


def fp8_format(signature: BaseSignature, arch: Arch) -> Fp8Format:
    """The format that decides a signature's C++ types on an arch."""
    return arch.family.fp8_format if signature.uses_fp8 else None


def create_symbol(instance: Instance, fp8: Fp8Format) -> str:
    """The C function that constructs an instance. The inspector reads the name back from it."""
    return f"ckb_create_{fp8 or 'any'}_{instance.name}"


def bind_symbol(signature: BaseSignature, fp8: Fp8Format) -> str:
    """The C function that wraps one of CK's ops in a ckb::Operation."""
    return f"ckb_bind_{fp8 or 'any'}_{signature.slug}"


def _format_flags(fp8: Fp8Format) -> list[str]:
    return [f"-DCK_USE_{fp8.upper()}_FP8=1"] if fp8 else []


@dataclass(frozen=True)
class ShardSource:
    """A shard in one FP8 format: one host pass."""

    shard: Shard
    fp8: Fp8Format

    @property
    def name(self) -> str:
        """The name of its file and its targets."""
        return f"{self.shard.name}_{self.fp8}" if self.fp8 else self.shard.name

    @property
    def flags(self) -> list[str]:
        """What it adds to CK's compiler flags."""
        return [*_format_flags(self.fp8), *self.shard.kind.flags]

    @property
    def subject(self) -> str:
        """What Bazel calls its actions. That is no part of their keys, so lines may move freely."""
        names = [each.name for each in self.shard.instances]
        text = ", ".join(names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            text += f" and {len(names) - _MOST_NAMED} more"
        if entries := dict.fromkeys(each.origin for each in self.shard.instances if each.origin):
            text += f" ({', '.join(entries)})"
        return text if text.isprintable() else repr(text)[1:-1]

    @property
    def header_targets(self) -> list[str]:
        """The Bazel targets of ckb's own headers that it includes."""
        folders = {header.rpartition("/")[0] for header in self.shard.kind.headers}
        return [target for folder, target in _OWN_HEADERS.items() if folder in folders]

    def text(self) -> str:
        """The C++ source."""
        symbols = {each: create_symbol(each, self.fp8) for each in self.shard.instances}
        return render("shard.cpp", kind=self.shard.kind, symbols=symbols)


@dataclass(frozen=True)
class BindingsSource:
    """The host code for all of a catalog's signatures that need one FP8 format, or none."""

    registry: Registry
    fp8: Fp8Format
    signatures: Sequence[BaseSignature]
    factories: Sequence[Factory]
    filled: Set[str]
    """The factory functions that have instances. An empty one instantiates no template."""

    @property
    def name(self) -> str:
        """The name of its file and its target."""
        return f"bindings_{self.fp8}" if self.fp8 else "bindings"

    @property
    def flags(self) -> list[str]:
        """What it adds to CK's compiler flags."""
        return _format_flags(self.fp8)

    def text(self) -> str:
        """The C++ source."""
        named = {*self.signatures, *(factory.signature for factory in self.factories)}
        operators = {each: self.registry.operator_of(each) for each in named}
        return render(
            "bindings.cpp",
            headers=sorted({each.bindings_header for each in operators.values()}),
            interfaces={each.slug: operators[each].interface_type(each) for each in named},
            binders={each.slug: bind_symbol(each, self.fp8) for each in self.signatures},
            factories=self.factories,
            filled=self.filled,
        )


def make_bindings(
    instances: Sequence[Instance], factories: Sequence[Factory], archs: Iterable[Arch]
) -> list[BindingsSource]:
    """The bindings that these archs need. None of them depends on which archs those are."""
    signatures = {instance.signature for instance in instances if not kind_of(instance).native}
    filled = {slot.function for instance in instances for slot in instance.factories}
    sources = (
        BindingsSource(
            registry_of(instances[0]),
            fp8,
            [signature for signature in signatures if signature.uses_fp8 == bool(fp8)],
            [factory for factory in factories if factory.signature.uses_fp8 == bool(fp8)],
            filled,
        )
        for fp8 in (None, *sorted({arch.family.fp8_format for arch in archs}))
    )
    return [source for source in sources if source.signatures or source.factories]
