"""One GEMM to run: a signature and its sizes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ckb.model import BaseProblem
from ckb.model.choices import Role
from ckb.operators.gemm.signature import Signature


class GemmShape(NamedTuple):
    """A is M x K and B is K x N, and a batch has `g` of each."""

    g: int
    m: int
    n: int
    k: int


@dataclass(frozen=True)
class GemmProblem(BaseProblem):
    """To the rest of ckb, A is its input, B its weight and C its output."""

    signature: Signature
    shape: GemmShape
    place: str = field(default="", compare=False)

    @property
    def line(self) -> str:
        return "G={} M={} N={} K={}".format(*self.shape)

    @property
    def products(self) -> int:
        return self.elements("output") * self.shape.k

    def elements(self, role: Role) -> int:
        g, m, n, k = self.shape
        return g * {"input": m * k, "weight": k * n, "output": m * n}[role]

    def __str__(self) -> str:
        return f"{self.signature.slug} {self.line}"
