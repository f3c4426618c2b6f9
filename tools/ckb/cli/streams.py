"""Standard streams that are closed, or that fail, as on a full disk."""

import io
import os
import sys
from typing import Any


class _StandardOutput(io.FileIO):
    def write(self, data: Any) -> int:  # noqa: ANN401
        try:
            return super().write(data)
        except OSError as error:
            # Or Python would fail again, aloud, when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            error.filename = "standard output"
            raise


def guard_streams() -> None:
    """Make lost output an error that names standard output."""
    # Python gives None for a closed stream. Filling its number keeps any file from taking it.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDONLY if number < 2 else os.O_WRONLY), number)
            os.set_inheritable(number, True)
            stream = os.fdopen(number, "w" if number else "r", errors="replace", closefd=False)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
    given = sys.stdout
    if given is sys.__stdout__ and given is not None:
        given.flush()
        raw = _StandardOutput(given.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(raw), given.encoding, line_buffering=raw.isatty()
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
