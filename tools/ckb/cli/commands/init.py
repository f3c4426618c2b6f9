"""`ckb init`."""

from pathlib import Path

import click

from ckb.cli.options import PATH
from ckb.model.arch import DEFAULT_ARCHS, parse_archs
from ckb.project import Project


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--arch", "archs", multiple=True, metavar="LIST", help="What it builds by default.")
def init(folder: Path, archs: tuple[str, ...]) -> None:
    """Write a small Bazel project with the starter catalog."""
    Project.create(folder, parse_archs(archs) if archs else DEFAULT_ARCHS)
    click.echo(f"Wrote a project to {folder}. Go there, edit catalog.yaml and run `ckb build`.")
