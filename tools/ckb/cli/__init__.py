"""The `ckb` command: a thin shell over the Python API."""

import importlib
import pkgutil

import click

from ckb import __version__
from ckb.cli import commands
from ckb.errors import CkbError

_MODULES = {each.name.rstrip("_"): each.name for each in pkgutil.iter_modules(commands.__path__)}


class _Ckb(click.Group):
    """Imports a command only when it is needed, so that none slows the others."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if name := _MODULES.get(cmd_name):
            self.add_command(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except (CkbError, OSError) as error:
            from ckb.catalog import CatalogError

            click.echo(error if isinstance(error, CatalogError) else f"ckb: {error}", err=True)
            ctx.exit(1)


@click.group(
    cls=_Ckb, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="ckb")
def main() -> None:
    """Describe, validate and build AMD Composable Kernel convolutions."""
