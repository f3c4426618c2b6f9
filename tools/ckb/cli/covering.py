"""What the commands that take problems share: their options, and the account of the result."""

from collections import defaultdict
from collections.abc import Iterator

import click

from ckb.cli.options import Command
from ckb.cli.output import counted
from ckb.errors import CkbError
from ckb.problems import Coverage, Problem

keep_layouts_option = click.option(
    "--keep-layouts",
    is_flag=True,
    help="Take NCHW problems as they are, not channels-last as MIOpen runs them.",
)


def covering_options(command: Command) -> Command:
    """Give a command `per_problem: int | None` and `keep_layouts: bool`."""
    return click.option(
        "--per-problem",
        type=click.IntRange(min=1),
        metavar="N",
        help="Keep a small set with N instances for each problem, not all that can run one.",
    )(keep_layouts_option(command))


def require_instances(coverage: Coverage) -> None:
    """An empty selection must not look like success."""
    if not coverage.instances:
        raise CkbError("\n".join(["no instance can run any of the problems.", *gaps(coverage)]))


def gaps(coverage: Coverage) -> Iterator[str]:
    """Each uncovered problem, with its archs and the reason."""
    found: defaultdict[Problem, defaultdict[str, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for each in coverage.uncovered:
        found[each.problem][each.reason].append(str(each.arch))
    for problem, reasons in found.items():
        yield f"{problem.place}: not covered: {problem}"
        yield from (f"  {', '.join(archs)}: {reason}" for reason, archs in reasons.items())


def summary(coverage: Coverage) -> Iterator[str]:
    """How many problems each arch covers, and whether layouts were changed."""
    problems = {each.problem for each in coverage.outcomes}
    for arch in dict.fromkeys(each.arch for each in coverage.outcomes):
        covered = len(problems) - sum(each.arch == arch for each in coverage.uncovered)
        yield f"{arch}: {covered:,} of {counted(len(problems), 'problem')} covered."
    moved = {each.problem for each in coverage.outcomes if each.signature != each.problem.signature}
    if moved:
        yield (
            f"Took {counted(len(moved), 'channels-first problem')} as channels-last, as MIOpen "
            "does. To call the kernels on NCHW tensors yourself, give --keep-layouts."
        )
