"""CK's older, gridwise main loop."""

from collections.abc import Iterator
from typing import Protocol

from ckb.kinds.base.kind import Violation, violation
from ckb.model import Instance


class _Prefetching(Protocol):
    @property
    def num_gemm_k_prefetch_stages(self) -> int: ...


def prefetch_stages(_: Instance, algorithm: _Prefetching) -> Iterator[Violation]:
    """The gridwise pipeline prefetches one tile or two."""
    stages = algorithm.num_gemm_k_prefetch_stages
    if stages > 2:
        yield violation(
            "pipeline",
            "algorithm.num_gemm_k_prefetch_stages",
            f"CK has no pipeline with {stages} prefetch stages.",
            "Use 1 or 2.",
        )
