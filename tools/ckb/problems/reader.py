"""Finds MIOpenDriver's convolution commands in lists, scripts and logs."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ckb.errors import CkbError
from ckb.problems.driver import COMMANDS, problems_of
from ckb.problems.problem import Problem

MAX_BYTES = 64 * 2**20
MAX_COMMANDS = 10_000
"""Distinct commands in all the files. A log may repeat each of them any number of times."""
MAX_COMMAND_LENGTH = 4096
MAX_ERRORS = 20

StrPath = str | os.PathLike[str]

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_COMMENT = re.compile(r"\s*(#|//|::|rem\s)", re.IGNORECASE)
# A command follows the driver's name or a shell variable, or starts its line. It ends where a
# shell would end it. -# is a flag, so a comment needs a space before it.
_COMMAND = re.compile(
    r"""(?: (?P<driver>MIOpenDriver)(?:\.exe)?["']?\s+ | \$\{?\w+\}?"?\s+ | ^\s* )
        (?P<name>conv\w*) (?P<flags>(?:\s+[^\s\#|;&<>][^\s|;&<>]*+(?!(?<=\s\d)>))*+)""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r""""[^"]*"|'[^']*'|\S+""")
_LAST_QUOTED_WORD = re.compile(r"""([^"'`]*?\w)(\\n)?["'`]""")
_FLAG = re.compile(r"""\s["']?[-\u2010-\u2015]+[^\s-]""")


def read_problems(paths: StrPath | Iterable[StrPath]) -> tuple[Problem, ...]:
    """The distinct problems of one or more files, in order, each with its first place."""
    files = [paths] if isinstance(paths, str | os.PathLike) else paths
    return _collect((str(path), _read(Path(path))) for path in files)


def parse_problems(text: str, file: str = "<problems>") -> tuple[Problem, ...]:
    """As `read_problems`, for a file's text. Errors call it `file`."""
    return _collect([(file, text)])


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CkbError(f"can't read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise CkbError(
            f"{path} is over the limit of {MAX_BYTES >> 20} MB. "
            "Shorten it with: grep -o 'MIOpenDriver conv.*' | sort -u"
        )
    return content.decode("utf-8-sig", errors="replace")


def _collect(files: Iterable[tuple[str, str]]) -> tuple[Problem, ...]:
    problems: dict[Problem, None] = {}
    errors = []
    for place, name, flags in _distinct_commands(files):
        try:
            found = problems_of(name, _words(flags))
        except CkbError as error:
            errors.append(f"{place}: {error}".rstrip())
            if len(errors) == MAX_ERRORS:
                errors.append(f"Stopped after {MAX_ERRORS} errors.")
                break
        else:
            problems |= dict.fromkeys(replace(each, place=place) for each in found)
    if errors:
        raise CkbError("\n".join(errors))
    return tuple(problems)


def _distinct_commands(files: Iterable[tuple[str, str]]) -> list[tuple[str, str, str]]:
    places: dict[tuple[str, str], str] = {}
    for file, text in files:
        number = 0
        for number, command in _commands(text):
            places.setdefault(command, f"{file}:{number}")
            if len(places) > MAX_COMMANDS:
                raise CkbError(
                    f"{file}:{number}: over the limit of {MAX_COMMANDS:,} distinct commands. "
                    "Select for a part of the list at a time."
                )
        if not number:
            raise CkbError(
                f"{file} holds no convolution. It should be UTF-8 text with lines such as: "
                "MIOpenDriver convfp16 -n 8 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3"
            )
    return [(place, *command) for command, place in places.items()]


def _commands(text: str) -> Iterator[tuple[int, tuple[str, str]]]:
    for number, line in _joined_lines(text):
        for match in _COMMAND.finditer(_COLOUR.sub("", line)):
            if _is_command(match):
                yield number, (match["name"], match["flags"])


def _is_command(match: re.Match[str]) -> bool:
    """Prose and other programs' output speak of convolutions too."""
    known, after_driver = match["name"].lower() in COMMANDS, bool(match["driver"])
    if _FLAG.search(match["flags"]):
        return known or after_driver
    return known and after_driver and not match["flags"]


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines that are no comments, continued past a final backslash."""
    parts: list[str] = []
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate([*lines, ""], 1):
        if not parts and _COMMENT.match(line):
            continue
        parts.append(line.rstrip().removesuffix("\\"))
        if not line.rstrip().endswith("\\"):
            joined = " ".join(parts)
            if "conv" in joined.lower():
                yield number - len(parts) + 1, joined
            parts.clear()


def _words(flags: str) -> list[str]:
    if len(flags) > MAX_COMMAND_LENGTH:
        raise CkbError(f"the command is over the limit of {MAX_COMMAND_LENGTH:,} characters.")
    words: list[str] = []
    for word in _WORD.findall(flags):
        # In JSON, CSV or a script's list, the whole command is in quotes.
        if last := _LAST_QUOTED_WORD.match(word):
            return [*words, last[1]]
        # A shell needs quotes or a backslash for flags such as -$.
        words.append(re.sub(r"""[\\"']""", "", word))
    return words
