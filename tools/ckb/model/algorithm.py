"""How to compute. Each kind adds its own fields to `Algorithm`."""

from enum import auto

from ckb.model.base import Choice, Count, Model, digest


class Algorithm(Model):
    """The tuning parameters of one kind of kernel. `kind` and the direction pick the CK op."""

    kind: str

    @property
    def slug(self) -> str:
        """A name made of the kind, the tile and a hash of the other fields."""
        block = getattr(self, "thread_block", None)
        if block is None:
            return self.kind
        tile = block.tile_size
        return f"{self.kind}_{tile.m}x{tile.n}x{tile.k}_{digest(self)[:6]}"


class TileSize(Model):
    """The part of the GEMM that one block computes. `k` counts elements, so it is K0 x K1."""

    m: Count
    n: Count
    k: Count


class ThreadBlock(Model):
    """The threads of a block, and their tile."""

    block_size: Count
    tile_size: TileSize


class GemmSpecialization(Choice):
    """The GEMM dimensions that are padded, and so need not be multiples of the tile."""

    DEFAULT = auto()
    M_PADDING = auto()
    N_PADDING = auto()
    K_PADDING = auto()
    MN_PADDING = auto()
    MK_PADDING = auto()
    NK_PADDING = auto()
    MNK_PADDING = auto()

    @property
    def padded(self) -> str:
        """The letters of the padded dimensions."""
        return "" if self is GemmSpecialization.DEFAULT else self.removesuffix("_padding")


class Scheduler(Choice):
    """How a block GEMM pipeline orders its loads and its arithmetic."""

    INTRAWAVE = auto()
    INTERWAVE = auto()


class LoopScheduler(Choice):
    """The same choice in the older, gridwise pipelines."""

    DEFAULT = auto()
    INTERWAVE = auto()


class PipelineVersion(Choice):
    """One of CK's main loops. Each kind takes some of them."""

    V1 = auto()
    V2 = auto()
    V3 = auto()
    V4 = auto()
    V5 = auto()
