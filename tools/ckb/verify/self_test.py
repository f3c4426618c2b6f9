"""One run of a self-test program on the emulator, and what its output means."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from threading import Timer
from typing import Literal, NamedTuple

from ckb import emulator
from ckb.diagnostics import CkbError

DEFAULT_TIMEOUT = 300

Status = Literal["passed", "wrong", "stopped", "unexercised"]

_LINE = re.compile(
    r"(?P<word>RUN|PASS|FAIL) \S+ (?P<text>(?P<problem>G=.*?) split_k=\d+.*?)"
    r"(?:; cut from (?P<whole>.*?))?(?: \(emulated\))?"
)
_SOME_FAILED = 1
_MESSAGE_BYTES = 4000


@dataclass(frozen=True)
class Verdict:
    """What became of an instance on an arch. `detail` is empty exactly when it passed."""

    instance: str
    arch: str
    status: Status
    detail: str = ""
    runs: int = 0
    problems: frozenset[str] = frozenset()
    """Those that were run, as they were given."""
    cut: frozenset[str] = frozenset()
    """Those of `problems` that were made smaller first."""


class _Ending(NamedTuple):
    lines: list[re.Match[str]]
    status: int | None
    """None if it was silent for too long."""
    message: str


@dataclass(frozen=True)
class SelfTest:
    """A self-test program, and the emulator's library. `timeout` is for each problem."""

    program: Path
    library: Path
    timeout: float = DEFAULT_TIMEOUT

    @cached_property
    def takes_problems(self) -> bool:
        """That of ckb's first release has only six fixed ones. It raises if it can't start."""
        try:
            result = subprocess.run(
                [self.program, "--help"],
                env=self._environment("gfx942"),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=self.timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CkbError(f"its self-test does not start: {error}") from None
        if not result.stdout.startswith("Usage: ckb-self-test"):
            raise CkbError(f"its self-test does not start: {result.stderr.strip()}")
        return "--problems" in result.stdout

    def run(self, instance: str, arch: str, options: Sequence[str] = ()) -> Verdict:
        """Test one instance, in a process of its own."""
        announce = ["--announce"] if self.takes_problems else []
        ending = self._execute([*announce, *options, "--", instance], arch)
        results = [line for line in ending.lines if line["word"] != "RUN"]
        return Verdict(
            instance,
            arch,
            *self._judge(ending, results),
            runs=len(results),
            problems=frozenset(line["whole"] or line["problem"] for line in results),
            cut=frozenset(line["whole"] for line in results if line["whole"]),
        )

    def _judge(self, ending: _Ending, results: Sequence[re.Match[str]]) -> tuple[Status, str]:
        if failures := [line["text"] for line in results if line["word"] == "FAIL"]:
            return "wrong", f"{len(failures)} of {len(results)} runs fail. {failures[0]}"
        if ending.status == 0 and results:
            return "passed", ""
        if ending.status == _SOME_FAILED and not ending.lines and not ending.message:
            return "unexercised", "It supports none of the problems."
        running = [f"{line['text']}:" for line in ending.lines[-1:] if line["word"] == "RUN"]
        return "stopped", " ".join([*running, self._cause(ending)])

    def _cause(self, ending: _Ending) -> str:
        if ending.status is None:
            return f"It was ended after {self.timeout:g} s on one problem. See --timeout."
        if ending.status < 0:
            return f"{signal.strsignal(-ending.status)}. {ending.message}".strip()
        return ending.message or f"The self-test ended with status {ending.status}."

    def _execute(self, arguments: Sequence[str], arch: str) -> _Ending:
        with (
            TemporaryFile() as errors,
            subprocess.Popen(
                [self.program, *arguments],
                env=self._environment(arch),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                errors="replace",
            ) as process,
        ):
            watchdog = _Watchdog(process, self.timeout)
            lines = [found for line in watchdog.lines() if (found := _LINE.fullmatch(line))]
            errors.seek(0)
            message = errors.read(_MESSAGE_BYTES).decode(errors="replace").strip()
            return _Ending(lines, None if watchdog.fired else process.wait(), message)

    def _environment(self, arch: str) -> dict[str, str]:
        # A sampled grid would leave most of a result unwritten.
        variables = {k: v for k, v in os.environ.items() if k != "CKB_EMULATOR_SAMPLE"}
        variables |= emulator.environment(arch, library=self.library)
        # Another package's libckb.so may be on the user's path.
        folders = (self.program.parent.with_name("lib"), variables.get("LD_LIBRARY_PATH"))
        return variables | {"LD_LIBRARY_PATH": os.pathsep.join(map(str, filter(None, folders)))}


class _Watchdog:
    """Kills a process that prints nothing for too long."""

    def __init__(self, process: subprocess.Popen[str], timeout: float) -> None:
        self._process, self._timeout = process, timeout
        self.fired = False

    def lines(self) -> Iterator[str]:
        """All that it prints, until it has ended."""
        output: Iterable[str] = self._process.stdout or ()
        timer = self._start()
        try:
            for line in output:
                timer.cancel()
                timer = self._start()
                yield line.rstrip("\n")
            self._process.wait()
        finally:
            timer.cancel()

    def _start(self) -> Timer:
        timer = Timer(self._timeout, self._kill)
        timer.start()
        return timer

    def _kill(self) -> None:
        self.fired = True
        self._process.kill()
