"""`ckb validate`."""

import click

from ckb.cli.options import Selection, arch_options, chooses_instances
from ckb.cli.output import counted
from ckb.errors import CkbError
from ckb.model.arch import DEFAULT_ARCHS, Arch
from ckb.plan.policy import Policy, decide


@click.command()
@chooses_instances
@arch_options
def validate(selection: Selection, archs: tuple[Arch, ...], policy: Policy) -> None:
    """Check catalogs against CK's constraints, with no compile.

    Reports every error at once. An arch named by --arch must get at least one usable instance.
    """
    instances = selection.instances
    usable = {arch: sum(decide(each, arch, policy).usable for each in instances) for arch in archs}
    if archs is not DEFAULT_ARCHS and (bare := [arch for arch in archs if not usable[arch]]):
        lines = [f"  {arch}: {decide(instances[0], arch, policy).reason}" for arch in bare]
        headline = f"no instance is usable on {', '.join(map(str, bare))}. For {instances[0].name}:"
        raise CkbError("\n".join([headline, *lines]))
    counts = ", ".join(f"{arch} {count:,}" for arch, count in usable.items())
    click.echo(f"Valid: {counted(len(instances), 'instance')}. Usable on {counts}.")
