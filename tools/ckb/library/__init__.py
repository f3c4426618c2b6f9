"""CK's own library of instances, and filters that choose among instances."""

from ckb.library.filter import PRESETS, Filter, filter_instances
from ckb.library.reader import Factory, Library, read_library

__all__ = ["PRESETS", "Factory", "Filter", "Library", "filter_instances", "read_library"]
