"""Running the programs that set-up depends on, and reporting what it does."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


class SetupError(Exception):
    """Set-up can't go on. The message says why and is shown with no traceback."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


def say(message: str) -> None:
    """Show progress. Standard output is kept for results."""
    print(f"ckb: {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Return what a command prints, or raise SetupError with its complaints."""
    try:
        result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    except OSError as error:
        raise SetupError(f"can't run {command[0]}: {error.strerror}") from error
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise SetupError(f"`{words}` failed:\n{(result.stderr or result.stdout).strip()}")
    return result.stdout
