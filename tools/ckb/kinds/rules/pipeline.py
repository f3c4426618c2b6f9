"""The main loops that CK has."""

from collections.abc import Iterator
from typing import Protocol

from ckb.kinds.base.fields import PipelinedXdlAlgorithm
from ckb.kinds.base.kind import Violation, violation
from ckb.model import Instance, PipelineVersion, Scheduler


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


def block_pipeline(_: Instance, algorithm: PipelinedXdlAlgorithm) -> Iterator[Violation]:
    """Only the first two block GEMM pipelines have an interwave form."""
    version = algorithm.block_gemm_pipeline.pipeline_version
    interwave = algorithm.block_gemm_pipeline.scheduler is Scheduler.INTERWAVE
    if interwave and version not in (PipelineVersion.V1, PipelineVersion.V2):
        yield violation(
            "pipeline",
            "algorithm.block_gemm_pipeline.scheduler",
            f"Pipeline {version} has no interwave form.",
            "Use intrawave, or pipeline v1 or v2.",
        )
