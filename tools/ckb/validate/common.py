"""The rules that no kind has to list: a signature makes sense, and nothing stated is ignored."""

from collections.abc import Iterator
from functools import cache

from ckb.kinds import Kind
from ckb.kinds.base.kind import Violation, violation
from ckb.kinds.base.parameters import Shared
from ckb.kinds.rules.numbers import either
from ckb.model import Algorithm, DataType, Layout, Operand, Signature


@cache
def check_signature(signature: Signature) -> tuple[Violation, ...]:
    """What is wrong with a signature, whichever kind computes it."""
    found: list[Violation] = []
    for each in signature.operands:
        found += _layouts(each, signature.spatial_dim)
        found += _auxiliary_count(each)
        found += _compute_type(each, multiplied=each is not signature.gemm.e)
    return tuple(found)


def _layouts(operand: Operand, dim: int) -> Iterator[Violation]:
    path = f"signature.{operand.role}"
    fitting = [each for each in Layout if (each.role, each.spatial_dim) == (operand.role, dim)]
    if operand.layout not in fitting:
        message = f"{operand.layout} is not a layout of a {dim}D {operand.role}."
        yield violation("layout", f"{path}.layout", message, f"Use {either(fitting)}.")
        return
    biases = {"input": [Layout.G_C, Layout.GC], "weight": [], "output": [Layout.G_K]}
    fitting += biases[operand.role]
    for layout in dict.fromkeys(operand.auxiliary_layouts):
        if layout not in fitting:
            message = f"A tensor in {layout} has no element for each of a {dim}D {operand.role}'s."
            yield violation("auxiliary", f"{path}.auxiliary", message, f"Use {either(fitting)}.")


def _auxiliary_count(operand: Operand) -> Iterator[Violation]:
    needed = len(operand.operation.auxiliary_layouts(operand.layout))
    if len(operand.auxiliary_layouts) != needed:
        yield violation(
            "auxiliary",
            f"signature.{operand.role}.auxiliary",
            f"{len(operand.auxiliary_layouts)} stated, but {operand.operation} reads {needed}.",
            f"List {needed}, or leave the list out.",
        )


def _compute_type(operand: Operand, *, multiplied: bool) -> Iterator[Violation]:
    path = f"signature.{operand.role}.compute_type"
    if not multiplied and operand.compute_type is not operand.data_type:
        message = f"This direction writes the {operand.role}, and doesn't multiply it."
        yield violation("unused-field", path, message, "Leave it out.")
    elif operand.compute_type is DataType.TF32 and operand.data_type is not DataType.FP32:
        message = f"tf32 is a way to multiply fp32, but the {operand.role} is {operand.data_type}."
        yield violation("tf32", path, message, "Store it as fp32.")


@cache
def check_compute_types(kind: Kind, signature: Signature) -> tuple[Violation, ...]:
    """An op without parameters for compute types multiplies the stored types."""
    if kind.native or "signature.gemm.a.compute_type" in _sources(kind):
        return ()
    return tuple(
        violation(
            "data-type",
            f"signature.{each.role}.compute_type",
            f"The {kind.name} kernels multiply the {each.role} as the {each.data_type} that it "
            f"is, not as {each.compute_type}.",
            "Use the stored type, or the xdl kind.",
        )
        for each in signature.gemm[:2]
        if each.compute_type is not each.data_type
    )


@cache
def check_fields(kind: Kind, algorithm: Algorithm) -> tuple[Violation, ...]:
    """Every field that differs from its default reaches one of the op's parameters."""
    if kind.native:
        return ()
    op = f"The {kind.direction} {kind.name} kernel"
    found = [
        violation("unused-field", path, f"{op} has no such parameter.", "Leave it out.")
        for name, field in kind.algorithm.model_fields.items()
        if (path := f"algorithm.{name}") not in _sources(kind)
        and getattr(algorithm, name) != field.default
    ]
    for parameter in kind.template.leaves:
        if isinstance(parameter, Shared) and len(set(values := parameter.all(algorithm))) > 1:
            message = (
                f"{op} has one {parameter.name}, which can't be both {values[0]} and {values[1]}."
            )
            found.append(
                violation("unused-field", parameter.sources[-1], message, "Make them equal.")
            )
    return tuple(found)


@cache
def _sources(kind: Kind) -> frozenset[str]:
    """The paths that the kind's table reads, and all their parents."""
    paths = [source.split(".") for each in kind.template.leaves for source in each.sources]
    return frozenset(".".join(path[: end + 1]) for path in paths for end in range(len(path)))
