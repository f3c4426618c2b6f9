"""Reading files of the CK tree, and naming places in them."""

from pathlib import Path
from typing import NamedTuple

from ckb.errors import CkbError


class Place(NamedTuple):
    """A line of a file."""

    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, cause: str) -> CkbError:
        return CkbError(f"{self}: {cause}")


def read_text(path: Path, wanted_by: Place | None = None) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = f"cannot read {path}: {getattr(error, 'strerror', error)}"
        raise (wanted_by.error(cause) if wanted_by else CkbError(cause)) from error
