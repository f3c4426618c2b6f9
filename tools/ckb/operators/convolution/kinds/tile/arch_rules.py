"""What a CK Tile instance must satisfy on one family: its instructions, its waves and its LDS."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ckb.kinds.violation import Violation, violation
from ckb.model import DataType, Direction
from ckb.model.arch import Family
from ckb.operators.convolution.kinds.tile.algorithm import Tile
from ckb.operators.convolution.signature import Convolution

_MAX_THREADS = 1024


class _Copy(NamedTuple):
    """A tile that a block moves between global memory and LDS. Its rows are contiguous."""

    operand: str
    rows: int
    columns: int
    width: int
    threads: int
    transposed: bool = False

    @property
    def path(self) -> str:
        return f"algorithm.transfer.{self.operand}_scalar_per_vector"

    @property
    def per_thread(self) -> int:
        return self.rows * self.columns // self.threads

    @property
    def vector(self) -> int:
        """CK Tile narrows a vector that is more than a thread's share."""
        return min(self.width, self.per_thread)


def check(instance: Convolution, tile: Tile, family: Family) -> list[Violation]:
    """Every reason why an instance that is otherwise sound can't work on a family."""
    if found := [*_instruction(instance, tile, family), *_block_size(tile, family)]:
        return found
    data_type = instance.signature.data_type
    a, b = _loads(instance.signature.direction, tile, family)
    store = _store(tile, family)
    for copy in (a, b, store):
        found += list(_distribution(copy, family)) or _transposition(copy, data_type)
    found += _shuffle(tile, store)
    found += _atomics(tile, store, data_type)
    elements = max(a.rows * a.columns + b.rows * b.columns, store.rows * store.columns)
    return [*found, *_lds(elements * data_type.bytes, family)]


def lacks_instruction(violations: Iterable[Violation]) -> bool:
    """Whether `check` stopped at the family's instructions, and so says nothing of the tile."""
    return any(each.rule in ("matrix-unit", "instruction") for each in violations)


def _instruction(instance: Convolution, tile: Tile, family: Family) -> Iterator[Violation]:
    signature, warp = instance.signature, tile.block_gemm.warp_tile
    path, name = "algorithm.block_gemm.warp_tile", family.processors[0]
    fp32 = signature.data_type is DataType.FP32
    if family.matrix_unit is None:
        message = f"{name} has no matrix instructions, which CK Tile needs."
        yield violation("matrix-unit", "algorithm.kind", message, "Use a dl instance there.")
    elif family.matrix_unit == "wmma" and (fp32 or (warp.m, warp.n, warp.k) != (16, 16, 16)):
        message = f"{name} has no {warp.m}x{warp.n}x{warp.k} WMMA for {signature.data_type}."
        yield violation("instruction", path, message, "Use 16x16x16, with fp16 or bf16.")
    elif family.transposing_loads and fp32 and signature.direction is not Direction.FORWARD:
        message = f"On {name} CK Tile goes backward with transposing loads, which fp32 lacks."
        yield violation("instruction", "signature.data_type", message, "Use fp16 or bf16.")


def _threads(tile: Tile, family: Family) -> int:
    return tile.block_gemm.warps.m * tile.block_gemm.warps.n * family.wave_size


def _block_size(tile: Tile, family: Family) -> Iterator[Violation]:
    if (threads := _threads(tile, family)) > _MAX_THREADS:
        yield violation(
            "block-size",
            "algorithm.block_gemm.warps",
            f"The warps have {threads} threads, but a block holds {_MAX_THREADS}.",
            f"Use at most {_MAX_THREADS // family.wave_size} warps.",
        )


def _loads(direction: Direction, tile: Tile, family: Family) -> tuple[_Copy, _Copy]:
    def load(operand: str, side: int, width: int, *, transposed: bool) -> _Copy:
        rows, columns = (size.k, side) if transposed else (side, size.k)
        return _Copy(operand, rows, columns, width, _threads(tile, family), transposed)

    size, widths = tile.thread_block.tile_size, tile.transfer
    weight = direction is Direction.BACKWARD_WEIGHT
    return (
        load("a", size.m, widths.a_scalar_per_vector, transposed=weight),
        load("b", size.n, widths.b_scalar_per_vector, transposed=direction != Direction.FORWARD),
    )


def _store(tile: Tile, family: Family) -> _Copy:
    """The epilogue takes as many rows of warp tiles at once as fill each thread's vector."""
    gemm, width = tile.block_gemm, tile.transfer.c_scalar_per_vector
    step = gemm.warps.m * gemm.warp_tile.m
    per_thread = gemm.warp_tile.m * gemm.warp_tile.n // family.wave_size
    rows = min(step * max(1, width // per_thread), tile.thread_block.tile_size.m)
    return _Copy("c", rows, gemm.warps.n * gemm.warp_tile.n, width, _threads(tile, family))


def _distribution(copy: _Copy, family: Family) -> Iterator[Violation]:
    """A wave must take whole rows, and the block a whole number of such turns."""
    wave, vector = family.wave_size, copy.vector
    lanes, rest = divmod(copy.columns, vector) if vector else (0, 1)
    if rest or wave % lanes or copy.rows % (copy.threads // lanes):
        yield violation(
            "tile-distribution",
            copy.path,
            f"{copy.threads} threads in waves of {wave} can't share {copy.rows} rows of "
            f"{copy.columns} in vectors of {copy.width}: a row's vectors must divide a wave, "
            "and every thread must get as many.",
            "Change the vector, the tile or the number of warps.",
        )


def _transposition(copy: _Copy, data_type: DataType) -> Iterator[Violation]:
    """CK Tile transposes in the widest vector that fits, whatever width it loaded with."""
    widest = next(
        width
        for width in (16 // data_type.bytes, 8 // data_type.bytes, 1)
        if copy.columns % width == copy.per_thread % width == 0
    )
    if copy.transposed and copy.vector != widest:
        yield violation(
            "transposed-vector",
            copy.path,
            f"This operand is transposed in vectors of {widest}, but loaded in {copy.vector}.",
            f"Use {widest}.",
        )


def _shuffle(tile: Tile, store: _Copy) -> Iterator[Violation]:
    if (m := tile.thread_block.tile_size.m) % store.rows:
        yield violation(
            "shuffle",
            store.path,
            f"Vectors of {store.width} make the epilogue take {store.rows} rows at a time, "
            f"which doesn't divide the tile's {m}.",
            f"Use {store.width // 2}, or a multiple of {store.rows} rows.",
        )


def _atomics(tile: Tile, store: _Copy, data_type: DataType) -> Iterator[Violation]:
    if tile.optimizations.split_k and store.vector * data_type.bytes < 4:
        yield violation(
            "atomics",
            store.path,
            f"Split-K adds {data_type} in pairs, but the result is stored one at a time.",
            "Use 2 or more, or leave split_k out.",
        )


def _lds(needed: int, family: Family) -> Iterator[Violation]:
    if needed > family.lds_bytes:
        yield violation(
            "lds-capacity",
            "algorithm.thread_block.tile_size",
            f"The tile takes {needed:,} bytes of LDS, but {family.processors[0]} has "
            f"{family.lds_bytes:,}.",
            "Use a smaller tile.",
        )
