"""`ckb select`."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import click

from ckb.catalog import dump, load
from ckb.cli.covering import covering_options, gaps, require_instances, summary
from ckb.cli.options import PATH, arch_options, ck_option, json_option, read_ck_library
from ckb.cli.output import counted, print_json, progress, write_file
from ckb.errors import CkbError
from ckb.model.arch import Arch
from ckb.plan.policy import Policy
from ckb.problems import Outcome, cover, read_problems
from ckb.project import is_starter


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="PROBLEMS...")
@arch_options
@click.option("--out", "-o", type=PATH, metavar="FILE", help="The catalog to write.")
@click.option("--force", is_flag=True, help="Replace the file even if it holds your edits.")
@covering_options
@click.option(
    "--catalog",
    "catalogs",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Choose from this catalog, not from CK's library.",
)
@ck_option
@json_option
def select(
    files: tuple[Path, ...],
    archs: tuple[Arch, ...],
    policy: Policy,
    out: Path | None,
    force: bool,
    per_problem: int | None,
    keep_layouts: bool,
    catalogs: tuple[Path, ...],
    ck: Path | None,
    as_json: bool,
) -> None:
    """Write a catalog of the instances that can run your convolutions.

    PROBLEMS are lists or logs of MIOpenDriver commands. With no --out, it only reports.
    """
    problems = read_problems(files)
    if out and not force and _may_hold_edits(out):
        raise CkbError(f"{out} exists, and may hold your edits. Give --force to replace it.")
    pool = load(catalogs) if catalogs else read_ck_library(ck).instances
    with progress("Selecting"):
        coverage = cover(
            problems, pool, archs, policy=policy, per_problem=per_problem, keep_layouts=keep_layouts
        )
    if as_json:
        print_json(map(_record, coverage.outcomes))
    require_instances(coverage)
    count = counted(len(coverage.instances), "instance")
    if out:
        text = dump(coverage.instances)
        write_file(out, f"{_stamp(text)}\n{text}")
    result = f"Wrote {count} to {out}." if out else f"Selected {count}. Give --out FILE to save."
    click.echo("\n".join([*gaps(coverage), *summary(coverage), result]), err=as_json)


def _stamp(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return (
        f"# Written by `ckb select`, which replaces this file only while it is unedited ({digest})."
    )


def _may_hold_edits(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size or is_starter(path):
        return False
    stamp, _, text = path.read_text(encoding="utf-8", errors="replace").partition("\n")
    return stamp != _stamp(text)


def _record(outcome: Outcome) -> dict[str, object]:
    return {
        "place": outcome.problem.place,
        "arch": str(outcome.arch),
        "direction": outcome.signature.direction,
        "signature": outcome.signature.slug,
        "shape": asdict(outcome.problem.shape),
        "covered": bool(outcome.instances),
        "instances": [each.name for each in outcome.instances],
        "reason": outcome.reason,
    }
