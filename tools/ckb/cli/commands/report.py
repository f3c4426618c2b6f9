"""`ckb report`."""

from pathlib import Path

import click

from ckb.cli.options import PATH
from ckb.cli.output import progress, write_file
from ckb.errors import CkbError
from ckb.manifest import read_manifest
from ckb.report import DEFAULT_TITLE, render_report


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=PATH, metavar="MANIFEST...")
@click.option(
    "--out",
    "-o",
    type=PATH,
    default="report.html",
    show_default=True,
    metavar="FILE",
    help="The page to write, or - for standard output.",
)
@click.option("--title", default=DEFAULT_TITLE, show_default=True, help="The page's heading.")
@click.option("--quiet", "-q", is_flag=True, help="Print only errors.")
def report(manifests: tuple[Path, ...], out: Path, title: str, quiet: bool) -> None:
    """Write one self-contained HTML page about builds.

    Each MANIFEST is a package (.tar.gz), an unpacked package or a manifest.json.
    """
    # `ckb report -o *.tar.gz` would otherwise replace the first package.
    if out.name.lower().endswith((".json", ".gz", ".tgz")):
        raise CkbError(f"--out {out} looks like a manifest or a package. Name an .html file.")
    with progress("Reading the manifests"):
        page = render_report(map(read_manifest, manifests), title)
    if str(out) == "-":
        click.echo(page.encode(), nl=False)
        return
    write_file(out, page)
    if not quiet:
        click.echo(f"Wrote {out}.")
