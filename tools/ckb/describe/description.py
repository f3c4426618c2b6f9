"""The views of one instance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ckb.model import Elementwise, Instance, Operand, Specialization
from ckb.operators import kind_of


@dataclass(frozen=True)
class Description:
    """An instance as a line, a tree, CK's instance string or ID, a C++ type or plain data."""

    instance: Instance

    def brief(self) -> str:
        """One line, such as `2D forward convolution, fp16, NHWGC/GKYXC/NHWGK, xdl 128x128x32`."""
        signature, operands = self.instance.signature, self.instance.signature.operands
        types = [each.data_type for each in operands]
        computed = dict.fromkeys(x.compute_type for x in operands if x.compute_type != x.data_type)
        words = [
            signature.title,
            "/".join(types if len(set(types)) > 1 else types[:1])
            + (f" as {'/'.join(computed)}" if computed else ""),
            "/".join(each.layout for each in operands),
            *dict.fromkeys(
                x.operation for x in operands if x.operation != Elementwise.PASS_THROUGH
            ),
            self._method(),
        ]
        if self.instance.specialization is not Specialization.DEFAULT:
            words.append(self.instance.specialization)
        return ", ".join(words)

    def detailed(self) -> str:
        """Every field as a tree, defaults included."""
        return "\n".join([self.instance.name, *_branches(self._fields(), "")])

    def instance_string(self) -> str:
        """The type in the notation of CK's `GetInstanceString()`."""
        return kind_of(self.instance).instance_string(self.instance)

    def type_string(self) -> str:
        """CK's `GetTypeString()`, which MIOpen uses as a kernel's ID."""
        return kind_of(self.instance).type_string(self.instance)

    def cpp_type(self) -> str:
        """The fully qualified C++ type."""
        return kind_of(self.instance).cpp_type(self.instance)

    def as_dict(self) -> dict[str, Any]:
        """All the views, as data that `json.dumps` takes."""
        kind = kind_of(self.instance)
        return {
            "instance": self.instance.name,
            "kind": kind.name,
            "brief": self.brief(),
            **self._fields(),
            "id": self.type_string(),
            "instance_string": self.instance_string(),
            "cpp_type": self.cpp_type(),
            "headers": list(kind.headers),
        }

    def _method(self) -> str:
        algorithm = self.instance.algorithm
        return f"{algorithm.kind} {algorithm.tile}" if algorithm.tile else algorithm.kind

    def _fields(self) -> dict[str, Any]:
        instance, signature = self.instance, self.instance.signature
        return {
            "signature": {
                "direction": signature.direction.value,
                "spatial_dim": signature.spatial_dim,
                "data_type": signature.data_type.value,
                **{operand.role: _operand(operand) for operand in signature.operands},
            },
            "algorithm": instance.algorithm.model_dump(mode="json", exclude_none=True),
            "specialization": instance.specialization.value,
            "factories": [
                {"function": s.function, "position": s.position, "condition": s.condition.value}
                for s in instance.factories
            ],
        }


def _operand(operand: Operand) -> dict[str, Any]:
    auxiliary = zip(operand.auxiliary_layouts, operand.auxiliary_types, strict=True)
    return {
        "layout": operand.layout.value,
        "data_type": operand.data_type.value,
        "compute_type": operand.compute_type.value,
        "operation": operand.operation.value,
        "auxiliary": [{"layout": x.value, "data_type": t.value} for x, t in auxiliary],
    }


def _branches(fields: Mapping[Any, Any], margin: str) -> Iterator[str]:
    shown = [(key, value) for key, value in fields.items() if value != []]
    for index, (key, value) in enumerate(shown, start=1):
        fork, below = ("└─ ", "   ") if index == len(shown) else ("├─ ", "│  ")
        if isinstance(value, list) and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield f"{margin}{fork}{key}"
            yield from _branches(value, margin + below)
        else:
            yield f"{margin}{fork}{key}: {str(value).lower() if isinstance(value, bool) else value}"
