"""Which instances win on real GPUs: measured results, and predictions from them."""

from ckb.tuning.measurements import Tuning, read_tuning
from ckb.tuning.picking import Ranked, fastest

__all__ = ["Ranked", "Tuning", "fastest", "read_tuning"]
