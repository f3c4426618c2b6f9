"""A kind: one CK op, with all that ckb knows about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ckb.kinds.base.ids import Id
from ckb.kinds.base.template import Template
from ckb.model import Algorithm, Direction, Instance
from ckb.model.arch import Family, MatrixUnit

RuleName = Literal[
    "access-order",
    "accumulator",
    "atomics",
    "auxiliary",
    "block-size",
    "cluster-size",
    "conversion",
    "data-type",
    "dimension",
    "direct-load",
    "direction",
    "fp8",
    "fused-operation",
    "instruction",
    "k-pack",
    "launch-bounds",
    "layout",
    "lds-capacity",
    "lds-layout",
    "matrix-unit",
    "merged-groups",
    "odd-sweep",
    "operation-types",
    "pipeline",
    "precision",
    "shuffle",
    "specialization",
    "split-k",
    "tf32",
    "thread-tile",
    "tile-coverage",
    "tile-depth",
    "tile-distribution",
    "transposed-vector",
    "unused-field",
    "vector-dimension",
    "vector-width",
    "wave-tile",
    "wave32",
    "workspace",
]


@dataclass(frozen=True)
class Violation:
    """A broken rule. `path` starts at `signature`, `algorithm` or `specialization`."""

    rule: RuleName
    path: tuple[str, ...]
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}"


def violation(rule: RuleName, path: str, message: str, remedy: str) -> Violation:
    """A violation at a dotted path."""
    return Violation(rule, tuple(path.split(".")), message, remedy)


class Cost(NamedTuple):
    """What an instance adds to a device pass. `plan.cost` scales it by the size of the tile."""

    seconds: int
    memory_mb: int


# A rule's second argument is the instance's algorithm, so that each rule can name its class.
Rule = Callable[[Instance, Any], Iterable[Violation]]
ArchRule = Callable[[Instance, Any, Family], Iterable[Violation]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Kind:
    """The op that an algorithm's `kind` stands for in one direction."""

    direction: Direction
    algorithm: type[Algorithm]
    template: Template
    id: Id
    headers: tuple[str, ...]
    cost: Cost
    matrix_unit: MatrixUnit | None
    """The unit that the op is written for. The default policy builds it only for that unit."""
    native: bool = False
    """Whether the C++ type derives from ckb::Operation, rather than CK's BaseOperator."""
    flags: tuple[str, ...] = ()
    """Compiler flags that follow CK's own in the device pass."""
    rules: tuple[Rule, ...] = ()
    arch_rules: tuple[ArchRule, ...] = ()
    """These run only on instances that break none of `rules`."""

    @property
    def name(self) -> str:
        """The tag that a catalog writes after `kind:`."""
        return str(self.algorithm.model_fields["kind"].default)

    @property
    def op(self) -> str:
        """The qualified name of the class template."""
        return self.template.name

    @property
    def needs_matrix_instructions(self) -> bool:
        """Whether a kernel is real only if it has MFMA or WMMA instructions."""
        return self.matrix_unit is not None

    def arguments(self, instance: Instance) -> list[tuple[str, str]]:
        """Each template parameter's name, with its argument as C++."""
        return self.template.arguments(instance)

    def cpp_type(self, instance: Instance) -> str:
        """The fully qualified C++ type."""
        return f"{self.op}<{', '.join(text for _, text in self.arguments(instance))}>"

    def instance_string(self, instance: Instance) -> str:
        """The type in the notation of CK's `GetInstanceString()`."""
        return self.template.brief(instance)

    def type_string(self, instance: Instance) -> str:
        """What the op's `GetTypeString()` returns. Several instances may share it."""
        return self.id.text(self.template, instance)

    def __repr__(self) -> str:
        return f"<Kind {self.direction} {self.name}>"
