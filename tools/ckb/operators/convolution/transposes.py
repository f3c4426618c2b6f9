"""The kernels with which CK's forward XDL ops turn channels-first tensors around."""

from typing import Any

from ckb.operators.convolution.signature import Convolution
from ckb.operators.convolution.takes import channels_first


def transposed_by_a_thread(instance: Convolution) -> int:
    """A square, whose side is the thread's share of the tile's columns in the epilogue."""
    algorithm: Any = instance.algorithm
    side: int = algorithm.tile.n // algorithm.transfer.c.thread_cluster_dims[3]
    return side**2 if channels_first(instance) else 0
