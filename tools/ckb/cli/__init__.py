"""The `ckb` command: a thin shell over the Python API, with one module a command."""

import click

from ckb import __version__
from ckb.catalog import CatalogError
from ckb.cli.completion import completion
from ckb.cli.describe import describe
from ckb.cli.import_ import import_
from ckb.cli.list_ import list_
from ckb.cli.schema import schema
from ckb.cli.validate import validate
from ckb.errors import CkbError


class _Ckb(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except (CkbError, OSError) as error:
            click.echo(error if isinstance(error, CatalogError) else f"ckb: {error}", err=True)
            ctx.exit(1)


@click.group(
    cls=_Ckb,
    commands=[completion, describe, import_, list_, schema, validate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ckb")
def main() -> None:
    """Describe, validate and build AMD Composable Kernel convolutions."""
