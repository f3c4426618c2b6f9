"""A self-test program as it runs, and how it ended."""

import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from threading import TIMEOUT_MAX, Timer
from typing import IO

_MESSAGE_BYTES = 4000


class Run:
    """It is killed if it prints nothing for `timeout` seconds, which may change between lines."""

    def __init__(
        self, process: subprocess.Popen[str], errors: IO[bytes], timeout: float | None
    ) -> None:
        self._process, self._errors, self.timeout = process, errors, timeout
        self._timed_out = False

    def lines(self) -> Iterator[str]:
        """All that it prints, until it has ended."""
        while line := self._next_line():
            yield line.rstrip("\n")

    @property
    def status(self) -> int | None:
        """None if it was silent for too long."""
        return None if self._timed_out else self._process.wait()

    @property
    def message(self) -> str:
        """The start of its standard error."""
        self._errors.seek(0)
        return self._errors.read(_MESSAGE_BYTES).decode(errors="replace").strip()

    @property
    def cause(self) -> str:
        """Why it ended."""
        if self.status is None:
            return f"It was ended after {self.timeout:g} s on one problem. See --timeout."
        if self.status < 0:
            return f"{signal.strsignal(-self.status)}. {self.message}".strip()
        return self.message or f"The self-test ended with status {self.status}."

    def _next_line(self) -> str:
        timer = Timer(TIMEOUT_MAX if self.timeout is None else self.timeout, self._kill)
        timer.start()
        try:
            if not (line := self._process.stdout.readline() if self._process.stdout else ""):
                self._process.wait()
            return line
        finally:
            timer.cancel()

    def _kill(self) -> None:
        self._timed_out = True
        self._process.kill()


@contextmanager
def start(
    command: Sequence[str | Path], environment: Mapping[str, str], timeout: float | None
) -> Iterator[Run]:
    """The program does not outlive the block."""
    with (
        TemporaryFile() as errors,
        subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
        ) as process,
    ):
        try:
            yield Run(process, errors, timeout)
        finally:
            process.kill()
