"""`ckb verify`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import click

from ckb import emulator
from ckb.cli.covering import progress_bar
from ckb.cli.options import PATH, json_option
from ckb.cli.output import counted, print_json, printable, progress
from ckb.cli.package_problems import operator_option, problem_reader
from ckb.diagnostics import CkbError
from ckb.verify import Judgement, Package, SelfTest, Trials, open_package, verify_package
from ckb.verify.package import distinct_packages
from ckb.verify.self_test import DEFAULT_TIMEOUT
from ckb.verify.trials import slugs_of

_FIXED_PROBLEMS = (
    "Its self-test is that of ckb's first release, whose fixed problems may leave parts of a tile "
    "unused. Build it again for a full check."
)


@click.command()
@click.argument("packages", nargs=-1, required=True, type=PATH, metavar="PACKAGE...")
@click.option(
    "--problems",
    "logs",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Run the problems of this log or list, not those that follow from each instance's tile.",
)
@operator_option
@click.option("--whole", is_flag=True, help="Don't make those smaller. This can take hours.")
@click.option(
    "--random",
    type=click.IntRange(0, 100_000),
    default=0,
    metavar="N",
    help="Also run N random problems on each instance.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Draw other problems and other data.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 10**6),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="The longest that one problem may take.",
)
@json_option
def verify(
    packages: tuple[Path, ...],
    logs: tuple[Path, ...],
    operator: str | None,
    whole: bool,
    random: int,
    seed: int,
    timeout: int,
    as_json: bool,
) -> None:
    """Check the results of each instance of some packages, on an emulated GPU.

    A PACKAGE is a .tar.gz, or the folder that it unpacks to. Its self-test program is run. The
    parts of a split package must lie side by side.
    """
    read = problem_reader(logs, operator)

    def trials_of(package: Package) -> Trials:
        return Trials(read(package) if logs else (), cut=not whole, random=random, seed=seed)

    records: list[dict[str, object]] = []
    all_right = True
    for path in distinct_packages(packages):
        try:
            judgements = _verify(path, trials_of, timeout, as_json)
        except CkbError as error:
            click.echo(f"ckb: {error}", err=True)
            all_right = False
            continue
        records += (_record(path, each) for each in judgements)
        all_right &= all(each.status == "passed" for each in judgements)
    if as_json:
        print_json(records)
    click.get_current_context().exit(0 if all_right else 1)


def _verify(
    path: Path, trials_of: Callable[[Package], Trials], timeout: int, as_json: bool
) -> list[Judgement]:
    with open_package(path) as package:
        trials = trials_of(package)
        with progress("Building the emulator"):
            self_test = SelfTest(package.self_test, emulator.library(), timeout)
        try:
            notes = [] if self_test.takes_problems else [_FIXED_PROBLEMS]
            judgements = _run(package, self_test, trials, as_json)
        except CkbError as error:
            raise CkbError(f"{path}: {error}") from None
    summary = [_count(judgements), *notes, *_coverage(package, judgements, trials)]
    click.echo(f"{printable(package.name)}: " + "\n  ".join(summary), err=as_json)
    return judgements


def _run(package: Package, self_test: SelfTest, trials: Trials, as_json: bool) -> list[Judgement]:
    judgements: list[Judgement] = []
    activity, total = f"Emulating {package.name}", len(package.entries)
    with progress_bar() as show, closing(verify_package(package, self_test, trials)) as running:
        show(activity, 0, total)
        for each in running:
            judgements.append(each)
            show(activity, len(judgements), total)
            if not as_json:
                print(_describe(each, f"[{len(judgements)}/{total}]"), flush=True)
    return judgements


def _describe(judgement: Judgement, place: str) -> str:
    head = f"{place} {judgement.status.upper()} {judgement.instance} on emulated {judgement.arch}"
    if judgement.status == "passed":
        return printable(f"{head}: {counted(judgement.runs, 'run')}")
    return "\n  ".join(map(printable, [head, *judgement.detail.splitlines()]))


def _count(judgements: Sequence[Judgement]) -> str:
    tally = Counter(each.status for each in judgements)
    archs = ", ".join(dict.fromkeys(each.arch for each in judgements))
    passed = f"{tally.pop('passed', 0):,} of {counted(len(judgements), 'instance')} passed"
    others = ", ".join(f"{count:,} {status}" for status, count in tally.items())
    return f"{passed} on emulated {printable(archs)}{others and f': {others}'}."


def _coverage(package: Package, judgements: Sequence[Judgement], trials: Trials) -> Iterator[str]:
    """For each arch, how many of a log's problems were run, and how many of those were cut."""
    wanted = [(slugs_of(each), each.line) for each in trials.problems]
    for arch in dict.fromkeys(each.arch for each in judgements if wanted):
        pairs = [x for x in zip(package.entries, judgements, strict=True) if x[0].arch == arch]
        ran = {(entry.signature, line) for entry, each in pairs for line in each.problems}
        cut = {(entry.signature, line) for entry, each in pairs for line in each.cut}
        ran_count, cut_count = (
            sum(any((slug, line) in found for slug in slugs) for slugs, line in wanted)
            for found in (ran, cut)
        )
        text = f"{arch}: {ran_count:,} of {counted(len(wanted), 'problem')} ran."
        if cut_count:
            text += f" {cut_count:,} cut to a smaller batch, image or channels: see --whole."
        yield text


def _record(path: Path, judgement: Judgement) -> dict[str, object]:
    return {
        "package": str(path),
        "instance": judgement.instance,
        "arch": judgement.arch,
        "emulated": True,
        "status": judgement.status,
        "detail": judgement.detail,
        "runs": judgement.runs,
        "problems": len(judgement.problems),
        "cut": len(judgement.cut),
    }
