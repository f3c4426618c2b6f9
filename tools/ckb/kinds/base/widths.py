"""The vectors of an instance, which each family of kinds keeps in fields of its own."""

from math import prod

from ckb.model import Instance


def widths(instance: Instance) -> tuple[int, int, int]:
    """The elements in each access to the GEMM's A, B and E in global memory."""
    transfer = getattr(instance.algorithm, "transfer", None)
    if transfer is None:
        return 1, 1, 1
    if instance.algorithm.kind == "tile":
        a, b, e = (getattr(transfer, f"{name}_scalar_per_vector") for name in "abc")
    elif instance.algorithm.kind == "dl":
        a, b = (prod(each.src_vector_tensor_lengths) for each in (transfer.a, transfer.b))
        e = transfer.c.dst_scalar_per_vector
    else:
        a, b = (each.lds_transfer.src_scalar_per_vector for each in (transfer.a, transfer.b))
        e = transfer.c.epilogue.scalar_per_vector
    return a, b, e
