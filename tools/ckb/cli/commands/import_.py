"""`ckb import`."""

import functools
from pathlib import Path

import click

from ckb.catalog import dump
from ckb.cli.options import PATH, Selection, chooses_instances
from ckb.cli.output import counted, progress, write_file
from ckb.errors import CkbError


@click.command("import")
@functools.partial(chooses_instances, from_ck_by_default=True)
@click.option("--out", "-o", type=PATH, metavar="FILE", help="Write here, not to standard output.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def import_(selection: Selection, out: Path | None, force: bool) -> None:
    """Write instances as one compact, editable catalog.

    With no FILE, they come from CK's library.
    """
    if out and out.is_file() and out.stat().st_size and not force:
        raise CkbError(f"{out} exists, and may hold your edits. Give --force to replace it.")
    with progress("Writing the catalog"):
        text = dump(selection.instances)
    if out is None or str(out) == "-":
        click.echo(text, nl=False)
        return
    write_file(out, text)
    click.echo(f"Wrote {counted(len(selection.instances), 'instance')} to {out}.", err=True)
