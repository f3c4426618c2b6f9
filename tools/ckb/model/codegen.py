"""The two ways to compile a kernel. rules/private/codegen.bzl has their flags."""

from enum import StrEnum


class Codegen(StrEnum):
    """`ck` gives the bytes of CK's own build, and `fast` takes a fraction of the time."""

    CK = "ck"
    FAST = "fast"
