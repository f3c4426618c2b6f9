"""A light tree for a C++ type, or for a value that is a template argument."""

import re
from typing import NamedTuple

from ckb.diagnostics import CkbError


class CppType(NamedTuple):
    """`ck::Sequence<4, 64>` is `CppType("ck::Sequence", (CppType("4"), CppType("64")))`."""

    name: str
    args: tuple["CppType", ...] = ()

    @property
    def unqualified(self) -> str:
        """The name without its namespaces, or an enumerator without its enum."""
        return self.name.rpartition("::")[2]

    def __str__(self) -> str:
        if self.args or self.unqualified in ("Tuple", "Sequence"):
            return f"{self.name}<{', '.join(map(str, self.args))}>"
        return self.name

    @classmethod
    def parse(cls, text: str) -> "CppType":
        """Read a type that is made of names, numbers and template argument lists."""
        levels: list[list[CppType]] = [[]]
        for token in map(str.strip, re.findall(r"[<>]|[^<>,]+", text)):
            if token == "<" and levels[-1]:
                levels.append([])
            elif token == ">" and len(levels) > 1:
                args = tuple(levels.pop())
                levels[-1][-1] = cls(levels[-1][-1].name, args)
            elif token in ("<", ">"):
                break
            elif token:
                levels[-1].append(cls(token))
        else:
            if len(levels) == len(levels[0]) == 1:
                return levels[0][0]
        raise CkbError(f"{text!r} is not one C++ type with balanced angle brackets.")
