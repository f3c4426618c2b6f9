"""A CK class template and its table of parameters: renders instances, and reads them back."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from pydantic import ValidationError

from ckb.errors import CkbError
from ckb.kinds.base.parameters import Like, Parameter, Values
from ckb.kinds.base.syntax import Syntax
from ckb.model import Algorithm, Direction, Instance, Signature, Specialization
from ckb.model.cpp import CppType

Arguments = tuple[tuple[Parameter, CppType], ...]


class Template:
    """The qualified name of a class template, and its parameters in order."""

    def __init__(self, name: str, *parameters: Parameter) -> None:
        self.name, self.parameters = name, parameters
        self.unqualified = name.rpartition("::")[2]

    @cached_property
    def leaves(self) -> tuple[Parameter, ...]:
        """The parameters, with those of a nested template in its place."""
        groups = (p.template.leaves if isinstance(p, Nested) else (p,) for p in self.parameters)
        return tuple(leaf for group in groups for leaf in group)

    def arguments(self, instance: Instance) -> list[tuple[str, str]]:
        """Each parameter's name, with its argument as C++."""
        return [(p.name, p.syntax.cpp(p.value(instance))) for p in self.parameters]

    def cpp(self, instance: Instance) -> str:
        """The C++ type, with every argument stated."""
        return f"{self.name}<{', '.join(text for _, text in self.arguments(instance))}>"

    def brief(self, instance: Instance) -> str:
        """The type in the notation of CK's `GetInstanceString()`."""
        texts = (p.syntax.brief(p.value(instance)) for p in self.parameters)
        return f"{self.unqualified}<{','.join(texts)}>"

    def read_signature(self, direction: Direction, node: CppType) -> Signature:
        """The signature that a type of this template has."""
        return self._read(direction, node, None)[0]

    def read(
        self, direction: Direction, node: CppType, model: type[Algorithm]
    ) -> tuple[Signature, Algorithm, Specialization]:
        """All that a type of this template says. Equal parts come back as the same objects."""
        return self._read(direction, node, model)

    def _read(
        self, direction: Direction, node: CppType, model: type[Algorithm] | None
    ) -> tuple[Signature, Any, Any]:
        parts: dict[str, list[tuple[Parameter, CppType]]] = {
            "signature": [],
            "algorithm": [],
            "specialization": [],
        }
        try:
            for argument in self._bind(node):
                parts[_part(argument[0])].append(argument)
            signature = _signature(direction, tuple(parts["signature"]))
            if model is None:
                return signature, None, None
            algorithm = _algorithm(model, signature, tuple(parts["algorithm"]))
            stated = _fields(tuple(parts["specialization"]))
            return signature, algorithm, stated.get("specialization", Specialization.DEFAULT)
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise CkbError(f"can't read {node}: {'; '.join(causes)}.") from None
        except ValueError as error:
            raise CkbError(f"can't read {node}: {error}.") from None

    def _bind(self, node: CppType) -> Iterator[tuple[Parameter, CppType]]:
        """Pair each leaf with its argument, filling in CK's defaults."""
        if node.unqualified != self.unqualified:
            raise ValueError(f"{node.unqualified} stands where {self.unqualified} belongs")
        if len(node.args) > len(self.parameters):
            raise ValueError(f"{self.unqualified} has only {len(self.parameters)} parameters")
        nodes = {p.name: arg for p, arg in zip(self.parameters, node.args, strict=False)}
        for parameter in self.parameters[len(node.args) :]:
            if parameter.default is None:
                raise ValueError(f"{parameter.name} is missing")
            if isinstance(parameter.default, Like):
                model = nodes[parameter.default.parameter]
                nodes[parameter.name] = model.args[0] if model.args else model
            else:
                nodes[parameter.name] = CppType(parameter.default)
        for parameter, argument in zip(self.parameters, nodes.values(), strict=True):
            if isinstance(parameter, Nested):
                yield from parameter.template._bind(argument)
            else:
                yield parameter, argument


class Nested(Parameter):
    """A parameter whose argument is itself a template with a table."""

    def __init__(self, name: str, template: Template) -> None:
        super().__init__(name, Syntax(template.cpp, template.brief, str))
        self.template = template

    def value(self, instance: Instance) -> object:
        return instance


@cache
def _part(parameter: Parameter) -> str:
    return parameter.sources[0].partition(".")[0] if parameter.sources else "algorithm"


@cache
def _value(parameter: Parameter, node: CppType) -> object:
    try:
        return parameter.syntax.read(node)
    except ValueError as error:
        raise ValueError(f"{parameter.name} is {node}, but {error}") from None


def _fields(arguments: Arguments, signature: Signature | None = None) -> Values:
    """What the arguments say, by dotted path."""
    values = {p.name: _value(p, node) for p, node in arguments} | {"signature": signature}
    fields: dict[str, Any] = {}
    for parameter, node in arguments:
        for path, value in parameter.fields(values).items():
            if fields.setdefault(path, value) != value:
                raise ValueError(f"{parameter.name} is {node}, which contradicts another argument")
    return fields


@cache
def _signature(direction: Direction, arguments: Arguments) -> Signature:
    fields = {
        path.removeprefix("signature.").removeprefix("gemm."): value
        for path, value in _fields(arguments).items()
    }
    tensors: dict[str, Any] = {}
    for letter, role in zip("abe", direction.gemm_roles, strict=True):
        layout = fields[f"{letter}.layout"]
        data_type, *types = fields.get(f"{letter}.types") or (
            fields[f"{letter}.data_type"],
            *fields.get(f"{letter}.auxiliary_types", ()),
        )
        layouts = fields.get(f"{letter}.auxiliary_layouts", (layout,) * len(types))
        if len(layouts) != len(types):
            raise ValueError(f"it has {len(layouts)} D layouts for {len(types)} D types")
        tensors[role] = {
            "layout": layout,
            "data_type": data_type,
            "compute_type": fields.get(f"{letter}.compute_type"),
            "operation": fields[f"{letter}.operation"],
            "auxiliary": [
                {"layout": each, "data_type": of_type}
                for each, of_type in zip(layouts, types, strict=True)
            ],
        }
    stated = {"direction": direction, "spatial_dim": fields["spatial_dim"], "data_type": data_type}
    return _interned(Signature.model_validate(stated | tensors))


@cache
def _interned(signature: Signature) -> Signature:
    return signature


def _algorithm(model: type[Algorithm], signature: Signature, arguments: Arguments) -> Algorithm:
    # Only the types of a signature bear on the algorithm, so others may share the result.
    a, _, e = signature.gemm
    key = (a.compute_type, e.data_type, arguments)
    if key not in _ALGORITHMS:
        _ALGORITHMS[key] = _build(model, tuple(_fields(arguments, signature).items()))
    return _ALGORITHMS[key]


_ALGORITHMS: dict[object, Algorithm] = {}


@cache
def _build(model: type[Algorithm], fields: tuple[tuple[str, Any], ...]) -> Algorithm:
    tree: dict[str, Any] = {}
    for path, value in fields:
        _, *parents, leaf = path.split(".")
        branch = tree
        for key in parents:
            branch = branch.setdefault(key, {})
        branch[leaf] = value
    return model.model_validate(tree)
