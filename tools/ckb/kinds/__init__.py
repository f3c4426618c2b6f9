"""What kinds of kernel are made of, whatever their operator."""

from ckb.kinds.kind import Cost, Kind
from ckb.kinds.registry import Bindings, Importer, Operator, Registry

__all__ = ["Bindings", "Cost", "Importer", "Kind", "Operator", "Registry"]
