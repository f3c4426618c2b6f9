"""The YAML catalog: named signatures and algorithms, and the entries that multiply them."""

from ckb.catalog.loader import load, loads
from ckb.catalog.objects import make_algorithm, make_signature, product, validated, vary
from ckb.catalog.schema import json_schema
from ckb.catalog.writer import dump

__all__ = [
    "dump",
    "json_schema",
    "load",
    "loads",
    "make_algorithm",
    "make_signature",
    "product",
    "validated",
    "vary",
]
