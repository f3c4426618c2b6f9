"""`ckb completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "fish": FishComplete, "zsh": ZshComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    For bash, add this to ~/.bashrc: eval "$(ckb completion bash)"
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "ckb", "_CKB_COMPLETE").source())
