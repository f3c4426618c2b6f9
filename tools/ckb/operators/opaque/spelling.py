"""The C++ that an opaque op's fields hold. It reaches generated code, so its form is checked."""

import re
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from ckb.diagnostics import CkbError, quote
from ckb.model.cpp import CppType

SCOPE = "ck::tensor_operation::device::instance"
"""Where names are looked up, as in CK's own sources."""

_NAME = re.compile(r"\w+(::\w+)*\*?", re.ASCII)
_MOST_BRACKETS = 200
_FP8 = re.compile(r"\b(f8|bf8)_t\b")


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int) else value


@cache
def _tidy(text: str) -> str:
    def is_plain(node: CppType) -> bool:
        return bool(_NAME.fullmatch(node.name)) and all(map(is_plain, node.args))

    try:
        if text.count("<") <= _MOST_BRACKETS and is_plain(node := CppType.parse(text)):
            return str(node)
    except CkbError:
        pass
    raise ValueError(f"{quote(text)} is not a C++ name, a whole number or a template of those.")


def uses_fp8(text: str) -> bool:
    """Whether a type depends on the arch's FP8 format."""
    return bool(_FP8.search(text))


Cpp = Annotated[str, Field(max_length=4096), AfterValidator(_tidy), BeforeValidator(_as_text)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=200)]
Header = Annotated[str, StringConstraints(pattern=r"^ck(/[A-Za-z0-9_]+)+\.hpp$", max_length=200)]
