"""`ckb import`."""

import functools

import click

from ckb.catalog import dump
from ckb.cli.destination import OUT, STANDARD_OUTPUT, Destination, force_option
from ckb.cli.options import Selection, chooses_instances
from ckb.cli.output import counted, progress


@click.command("import")
@functools.partial(chooses_instances, from_ck_by_default=True)
@click.option(
    "--out",
    "-o",
    type=OUT,
    default=STANDARD_OUTPUT,
    metavar="FILE",
    help="Write here, not to standard output.",
)
@force_option
def import_(selection: Selection, out: str, force: bool) -> None:
    """Write instances as one compact, editable catalog.

    With no FILE, they come from CK's library.
    """
    destination = Destination(out, force=force, originals=selection.files)
    with progress("Writing the catalog"):
        text = dump(selection.instances)
    destination.write(text)
    if not destination.is_standard_output:
        click.echo(f"Wrote {counted(len(selection.instances), 'instance')} to {out}.", err=True)
