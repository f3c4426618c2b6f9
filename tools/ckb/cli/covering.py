"""What the commands that take problems share: their options, and the account of the result."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import click

from ckb.cli.options import Command
from ckb.cli.output import counted, printable
from ckb.diagnostics import CkbError
from ckb.problems import Coverage, Outcome, Problem, Reading, read_logs
from ckb.problems.progress import Progress, silent

_MOST_LISTED = 100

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


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, which is gone when the block ends."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, markup, progress  # Slow to import, and most runs need no bar.

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def show(activity: str, done: int, total: int) -> None:
            if activity not in tasks:
                for earlier in tasks:
                    bar.remove_task(tasks[earlier])
                tasks.clear()
                title = markup.escape(printable(activity))
                tasks[activity] = bar.add_task(title, total=total or None)
            bar.update(tasks[activity], completed=done)

        yield show


def read_with_notes(files: Iterable[str | Path], *, strict: bool = False) -> Reading:
    """Read problem files, and say on standard error what was skipped or ignored."""
    with progress_bar() as progress:
        reading = read_logs(files, strict=strict, progress=progress)
    for note in reading.notes():
        click.echo(printable(note), err=True)
    return reading


def require_instances(coverage: Coverage, *advice: str) -> None:
    """An empty selection must not look like success."""
    if not coverage.instances:
        lines = ["no instance can run any of the problems.", *gaps(coverage), *advice]
        raise CkbError("\n".join(lines))


def gaps(coverage: Coverage) -> Iterator[str]:
    """The uncovered problems, then those that leave an arch's matrix unit idle."""
    yield from _listing("not covered", coverage.uncovered, lambda each: each.reason)
    idle = (each for each in coverage.outcomes if _is_slow(each) and each.arch.family.matrix_unit)
    yield from _listing("no matrix instructions", idle, _kinds)


def _is_slow(outcome: Outcome) -> bool:
    return bool(outcome.instances) and not outcome.matrix_instructions


def _kinds(outcome: Outcome) -> str:
    kinds = " and ".join(dict.fromkeys(each.algorithm.kind for each in outcome.instances))
    slow = ", which is very slow" if kinds == "reference" else ""
    return f"Covered by the {kinds} kind{slow}."


def _listing(
    heading: str, outcomes: Iterable[Outcome], remark: Callable[[Outcome], str]
) -> Iterator[str]:
    found: defaultdict[Problem, list[Outcome]] = defaultdict(list)
    for each in outcomes:
        found[each.problem].append(each)
    for problem, of_archs in islice(found.items(), _MOST_LISTED):
        archs = defaultdict(list)
        for each in of_archs:
            archs[remark(each)].append(str(each.arch))
        yield f"{printable(problem.place)}: {heading}: {problem}"
        yield from (f"  {', '.join(names)}: {text}" for text, names in archs.items())
    if (more := len(found) - _MOST_LISTED) > 0:
        yield f"{heading.capitalize()}: {more:,} more. `ckb select --json` lists them all."


def summary(coverage: Coverage) -> Iterator[str]:
    """How each arch covers the problems, and whether layouts or types were changed."""
    by_arch = defaultdict(list)
    for each in coverage.outcomes:
        by_arch[each.arch].append(each)
    for arch, outcomes in by_arch.items():
        covered = [each for each in outcomes if each.instances]
        marks = Counter(mark for each in covered for mark in _marks(each))
        details = ", ".join(f"{count:,} {mark}" for mark, count in sorted(marks.items()))
        total = counted(len(outcomes), "problem")
        yield f"{arch}: {len(covered):,} of {total} covered.{details and f' Of those, {details}.'}"
    first = next(iter(by_arch.values()), [])
    if moved := sum(map(_is_transposed, first)):
        yield (
            f"Took {counted(moved, 'channels-first problem')} as channels-last, as MIOpen "
            "does. To call the kernels on NCHW tensors yourself, give --keep-layouts."
        )
    if any(each.own_kind for each in coverage.outcomes):
        yield "ckb's own instances run through its C++ API. MIOpen doesn't see them."


def _marks(outcome: Outcome) -> Iterator[str]:
    if outcome.own_kind:
        yield "by ckb's own instances"
    if outcome.signature.data_type is not outcome.problem.signature.data_type:
        yield "in FP32 for want of TF32"
    if not outcome.matrix_instructions:
        yield "with no matrix instructions"


def _is_transposed(outcome: Outcome) -> bool:
    pairs = zip(outcome.signature.gemm, outcome.problem.signature.gemm, strict=True)
    return any(run.layout is not asked.layout for run, asked in pairs)
