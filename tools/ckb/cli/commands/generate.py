"""`ckb generate`."""

from pathlib import Path

import click

from ckb.cli.options import PATH, Selection, arch_options, chooses_instances
from ckb.cli.output import counted, progress
from ckb.cli.sharding import shard_size_option
from ckb.emit import render_repository, write_folder
from ckb.model.arch import Arch
from ckb.plan.policy import Policy


@click.command()
@chooses_instances
@arch_options
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder to write to.")
@shard_size_option
def generate(
    selection: Selection, archs: tuple[Arch, ...], policy: Policy, out: Path, shard_size: int
) -> None:
    """Write the C++ sources and Bazel targets that a build would use.

    Bazel runs this by itself. Stale files of an earlier run are removed, and no others.
    """
    with progress("Generating"):
        files = render_repository(
            selection.instances,
            archs,
            policy=policy,
            shard_size=shard_size,
            factories=selection.factories,
        )
        write_folder(out, files)
    click.echo(f"Wrote {counted(len(files), 'file')} to {out}.")
