"""How commands print, show progress and write files."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice

import click

_LINES_A_WRITE = 1000


def counted(number: int, noun: str) -> str:
    """`1 instance`, or `1,200 instances`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Text that stays on its line, and that a terminal can't take for a command."""
    return text if text.isprintable() else repr(text)[1:-1]


def print_json(items: Iterable[object]) -> None:
    """Print an array with one item a line, which suits `grep` and `diff` as well as `jq`."""
    lines = map(json.dumps, items)
    click.echo("[\n" + next(lines, ""), nl=False)
    while batch := list(islice(lines, _LINES_A_WRITE)):
        click.echo(",\n" + ",\n".join(batch), nl=False)
    click.echo("\n]")


def print_object(data: object) -> None:
    """Print one value as indented JSON."""
    click.echo(json.dumps(data, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns. Nothing is wrapped or cut, so that a row stays a line."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    click.echo("\n".join(lines))


def progress(activity: str) -> AbstractContextManager[object]:
    """Show a spinner on a terminal while the block runs."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console  # Slow to import, and most runs need no spinner.

    return Console(stderr=True).status(activity)
