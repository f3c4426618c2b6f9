"""Where `--out` leads: standard output, or a file whose replacement loses nothing."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import click

from ckb.diagnostics import CkbError

STANDARD_OUTPUT = "-"
OUT = click.Path(readable=False, allow_dash=True)
"""The type of `--out`. It stays text, since a Path can't tell `./-` from `-`."""

force_option = click.option("--force", is_flag=True, help="Replace the file whatever it holds.")


class Destination:
    """A checked `--out`. Make it before any long work, so that a refusal comes at once.

    A file that holds anything is replaced only with `force`, or if `is_ours` says that ckb wrote
    it. `inputs` are never replaced. `originals` are the inputs that the output is a new version
    of: `force` rewrites one, and keeps a copy.
    """

    def __init__(
        self,
        out: str,
        *,
        force: bool,
        inputs: Iterable[Path] = (),
        originals: Iterable[Path] = (),
        is_ours: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self._out, self._keeps_copy = out, False
        self.is_standard_output = out == STANDARD_OUTPUT
        if self.is_standard_output:
            return
        path = Path(out)
        try:
            if out.endswith("/") or (path.exists() and not path.is_file()):
                raise CkbError(f"can't write {self}: it is not a regular file.")
            if not path.exists():
                Path(os.path.realpath(out)).parent.stat()
                return
            if not path.stat().st_size:
                return
            if any(_is_same(path, each) for each in inputs):
                raise CkbError(f"--out {self} is also an input. Name another file.")
            self._keeps_copy = any(_is_same(path, each) for each in originals)
            if not force and (self._keeps_copy or not is_ours(path)):
                raise CkbError(
                    f"{self} exists, and may hold your edits. Give --force to replace it."
                )
        except OSError as error:
            raise self._failure(error) from None

    def __str__(self) -> str:
        return "standard output" if self.is_standard_output else self._out or "''"

    def write(self, text: str) -> None:
        """Write it all in one step, so that a failure leaves the file as it was."""
        content = text.encode(errors="backslashreplace")
        if self.is_standard_output:
            click.echo(content, nl=False)
            return
        target = Path(os.path.realpath(self._out))
        try:
            if self._keeps_copy:
                copy = shutil.copy(target, tempfile.mkdtemp(prefix="ckb-"))
                click.echo(f"{self} is also an input. Its old text is in {copy}.", err=True)
            with tempfile.TemporaryDirectory(prefix=".ckb-", dir=target.parent) as folder:
                draft = Path(folder, "draft")
                draft.write_bytes(content)
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                draft.replace(target)
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> CkbError:
        return CkbError(f"can't write {self}: {error.strerror}.")


def _is_same(file: Path, source: Path) -> bool:
    """Whether a link of either kind, or a redirection to `-`, makes them one file."""
    try:
        return os.path.samestat(file.stat(), os.fstat(0) if str(source) == "-" else source.stat())
    except OSError:
        return False  # Whoever reads it says what is wrong.
