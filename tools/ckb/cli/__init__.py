"""The `ckb` command: a thin shell over the Python API."""

import ast
import difflib
import gc
import importlib
import io
import pkgutil
import sys
from importlib import resources

import click

from ckb import __version__
from ckb.cli import commands
from ckb.errors import CkbError

_MODULES = {each.name.rstrip("_"): each.name for each in pkgutil.iter_modules(commands.__path__)}


class _Ckb(click.Group):
    """Imports only the command that runs, so that help and completion are quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Just enough of a command to list it."""
        module = _MODULES.get(cmd_name)
        return click.Command(cmd_name, help=_docstring(module)) if module else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, *rest = args
        if module := _MODULES.get(name):
            command = getattr(importlib.import_module(f"{commands.__name__}.{module}"), module)
            return name, command, rest
        if ctx.resilient_parsing:
            return None, None, rest
        guesses = difflib.get_close_matches(name.lower(), _MODULES, n=1)
        hint = f"Did you mean {guesses[0]}?" if guesses else f"Choose from {', '.join(_MODULES)}."
        raise click.UsageError(f"No such command {name!r}. {hint}", ctx)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except (CkbError, OSError) as error:
            from ckb.catalog import CatalogError

            click.echo(error if isinstance(error, CatalogError) else f"ckb: {error}", err=True)
            ctx.exit(1)


def _docstring(module: str) -> str | None:
    tree = ast.parse(resources.files(commands).joinpath(f"{module}.py").read_bytes())
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    return ast.get_docstring(functions[module])


@click.group(
    cls=_Ckb, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="ckb")
def main() -> None:
    """Describe, validate and build AMD Composable Kernel convolutions."""
    # A run makes many small objects and keeps them, so frequent collections only cost time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
