"""A model's convolutions, and the instances that can run them."""

from ckb.operators.convolution.problem import Problem, Shape
from ckb.problems.coverage import Coverage, Outcome, cover
from ckb.problems.explanation import nearest, objections
from ckb.problems.reader import Reading, parse_problems, read_logs, read_problems
from ckb.problems.support import Refusal, refusals

__all__ = [
    "Coverage",
    "Outcome",
    "Problem",
    "Reading",
    "Refusal",
    "Shape",
    "cover",
    "nearest",
    "objections",
    "parse_problems",
    "read_logs",
    "read_problems",
    "refusals",
]
