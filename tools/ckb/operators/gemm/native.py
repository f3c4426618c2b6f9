"""An instance as the C++ values that ckb's own runtime takes (see ckb/gemm.hpp)."""

from ckb.operators.gemm.signature import MatrixProduct, Signature


def signature_literal(signature: Signature) -> str:
    """A constant expression of type `ckb::Signature`."""
    matrices = (f"{{ckb::Major::{x.layout}, ckb::DataType::{x.data_type}}}" for x in signature.gemm)
    return f"ckb::gemm_signature({', '.join(matrices)})"


def literals(instance: MatrixProduct) -> dict[str, str]:
    """What the library's index holds about it."""
    tile = instance.algorithm.tile
    assert tile
    tiling = ", ".join(map(str, (tile.m, tile.n, tile.k, *instance.algorithm.widths)))
    return {"signature": signature_literal(instance.signature), "tiling": f"{{{tiling}}}"}
