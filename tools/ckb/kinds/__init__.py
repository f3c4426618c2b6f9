"""What kinds of kernel are made of, whatever their operator."""

from ckb.kinds.kind import Cost, Kind
from ckb.kinds.registry import Operator, Registry

__all__ = ["Cost", "Kind", "Operator", "Registry"]
