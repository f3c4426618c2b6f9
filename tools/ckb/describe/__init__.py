"""Reflection: what an instance is, in words, as a tree and as C++."""

from ckb.describe.description import Description

__all__ = ["Description"]
