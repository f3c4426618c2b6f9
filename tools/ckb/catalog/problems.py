"""Mistakes in a catalog, each with its place, and the error that carries them all."""

import difflib
import re
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from ckb.catalog.limits import MAX_PROBLEMS
from ckb.errors import CkbError

KeyPath = tuple[str | int, ...]

_MOST_CHOICES = 24
_MOST_COMPARED = 2_000


@dataclass(frozen=True)
class Place:
    """A file, and where known the line and the keys that lead to a value in it."""

    file: str
    line: int = 0
    path: KeyPath = ()

    @property
    def keys(self) -> str:
        """The path as text, such as `instances[0].algorithms`."""
        steps = (f"[{key}]" if isinstance(key, int) else f".{_plain(key)}" for key in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def position(self) -> str:
        """`file:line`, as editors read it."""
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.position}: {self.keys}" if self.path else self.position


@dataclass(frozen=True)
class Problem:
    """One mistake: where it is, what is wrong and a way out."""

    place: Place
    message: str
    remedy: str = ""
    rule: str = ""
    """The validation rule that is broken. Empty for a mistake in the file's form."""
    instances: tuple[str, ...] = ()
    """The names of the instances that break the rule."""

    def as_dict(self) -> dict[str, object]:
        """The same, as data that `json.dumps` takes."""
        return {
            "file": self.place.file or None,
            "line": self.place.line or None,
            "path": list(self.place.path),
            "message": self.message,
            "remedy": self.remedy,
            "rule": self.rule,
            "instances": list(self.instances),
        }

    def __str__(self) -> str:
        lines = [str(self.place), self.message, self.remedy]
        if self.rule:
            others = len(self.instances) - 1
            more = f" and {others:,} more" if others else ""
            lines.append(f"(rule {self.rule}, in {self.instances[0]}{more})")
        return "\n  ".join(filter(None, lines))


class CatalogError(CkbError):
    """Everything that is wrong with some catalogs. `problems` holds each mistake once."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        parts = [str(problem) for problem in self.problems[:MAX_PROBLEMS]]
        if len(parts) == MAX_PROBLEMS:
            parts.append(f"Stopped after {MAX_PROBLEMS:,} errors.")
        elif len(parts) > 1:
            parts.append(f"{len(parts)} errors.")
        return "\n\n".join(parts)


def quote(value: object) -> str:
    """A user's value for a message: short, on one line, and with no control characters."""
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return {None: "nothing", True: "true", False: "false"}[value]
    shortener = reprlib.Repr()
    shortener.maxstring = 80
    return shortener.repr(value)


def closest(word: object, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    if not isinstance(word, str | int):
        return None
    by_folded = {choice.lower(): choice for choice in islice(choices, _MOST_COMPARED)}
    guesses = difflib.get_close_matches(str(word).lower()[:200], by_folded, n=1)
    return by_folded[guesses[0]] if guesses else None


def suggest(word: object, choices: Iterable[str]) -> str:
    """A remedy for a word that is not among `choices`: the nearest one, or else the list."""
    choices = list(choices)
    if guess := closest(word, choices):
        return f"Did you mean {guess}?"
    more = ", ..." if len(choices) > _MOST_CHOICES else "."
    return f"Choose from {', '.join(choices[:_MOST_CHOICES])}{more}" if choices else ""


def _plain(key: str) -> str:
    return key if re.fullmatch(r"[\w<-]{1,200}", key) else quote(key)
