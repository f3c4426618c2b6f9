"""Works out which ops each of CK's `add_device_*_instances` functions adds, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ckb.diagnostics import CkbError
from ckb.kinds import Operator
from ckb.library.cmake import Source, listed_sources
from ckb.library.parser import Function, Tree
from ckb.library.templates import Bindings, evaluate
from ckb.library.text import SourceLine
from ckb.model import Condition
from ckb.model.cpp import CppType

_SOURCES = "library/src/tensor_operation_instance/gpu"
_HEADERS = "ck/library/tensor_operation_instance/gpu"


@dataclass(frozen=True)
class AddedOp:
    op: CppType
    condition: Condition
    place: SourceLine


@dataclass(frozen=True)
class FactoryFunction:
    """A function that fills a vector of `interface`. `ops` is None for a mere declaration."""

    name: str
    interface: CppType
    ops: list[AddedOp] | None
    place: SourceLine


def factory_functions(ck_root: Path, operator: Operator) -> Iterator[FactoryFunction]:
    """Yields what CK's build defines, then what its factory headers declare."""
    pattern = f"{_SOURCES}/{operator.library_folders}"
    folders = sorted(ck_root.glob(f"{pattern}/"))
    if not folders:
        raise CkbError(f"{ck_root} is not a Composable Kernel source tree: it has no {pattern}")
    tree = Tree(ck_root)
    for folder in folders:
        for source in listed_sources(folder / "CMakeLists.txt"):
            for function in tree.parse(source.path, source.listed_at).functions:
                yield _run_shards(function, source) if source.sharding else _run(function)
    for header in sorted(tree.include_dir.glob(f"{_HEADERS}/{operator.factory_headers}")):
        yield from map(_run, tree.parse(header).functions)


def _run(function: Function) -> FactoryFunction:
    if function.parameters:
        raise function.place.error(f"{function.name} is a template, but CMake does not shard it")
    ops = None if function.body is None else list(_added_ops(function, {}))
    return FactoryFunction(function.name, _interface(function), ops, function.place)


def _run_shards(function: Function, source: Source) -> FactoryFunction:
    assert source.sharding
    name, count = f"add_{source.sharding.name}", source.sharding.count
    if function.name != f"{name}_shard" or len(function.parameters) != 2:
        raise function.place.error(f"{source.listed_at} expects {name}_shard<Shards, ShardIndex>")
    shards, shard_index = (parameter.name for parameter in function.parameters)
    ops = [
        op
        for index in range(count)
        for op in _added_ops(
            function, {shards: (CppType(str(count)),), shard_index: (CppType(str(index)),)}
        )
    ]
    return FactoryFunction(name, _interface(function), ops, function.place)


def _added_ops(function: Function, bindings: Bindings) -> Iterator[AddedOp]:
    for addition in function.body or ():
        ops = evaluate(addition.ops, bindings)
        if ops.name != "tuple":
            raise addition.place.error(f"expected a std::tuple of ops, but found {ops.name}")
        for op in ops.args:
            if op.name != "nullptr_t":  # CK allows it, so that every row can end in a comma.
                yield AddedOp(op, addition.condition, addition.place)


def _interface(function: Function) -> CppType:
    match function.vector:
        case CppType(name="vector", args=(CppType(name="unique_ptr", args=(interface,)),)):
            return interface
    raise function.place.error(f"{function.name} does not take a std::vector of std::unique_ptr")
