"""`ckb list`."""

import click

from ckb.cli.options import Selection, arch_options, chooses_instances, json_option
from ckb.cli.output import print_json, print_table
from ckb.model import Instance
from ckb.model.arch import Arch
from ckb.plan.policy import Policy, Verdict, decide


@click.command("list")
@chooses_instances
@arch_options
@json_option
def list_(selection: Selection, archs: tuple[Arch, ...], policy: Policy, as_json: bool) -> None:
    """Show whether each instance is built for each arch, and if not, why."""
    pairs = [(i, arch, decide(i, arch, policy)) for i in selection.instances for arch in archs]
    if as_json:
        print_json(_record(*pair) for pair in pairs)
    else:
        heading = ("INSTANCE", "ARCH", "KIND", "STATUS", "REASON")
        print_table([heading, *(_row(*pair) for pair in pairs)])


def _record(instance: Instance, arch: Arch, verdict: Verdict) -> dict[str, object]:
    signature = instance.signature
    return {
        "instance": instance.name,
        "arch": str(arch),
        "kind": instance.algorithm.kind,
        "direction": signature.direction,
        "spatial_dim": signature.spatial_dim,
        "data_type": signature.data_type,
        "specialization": instance.specialization,
        "built": verdict.built,
        "usable": verdict.usable,
        "reason": verdict.reason,
    }


def _row(instance: Instance, arch: Arch, verdict: Verdict) -> tuple[str, ...]:
    status = "built" if verdict.usable else "unusable" if verdict.built else "skipped"
    return instance.name, str(arch), instance.algorithm.kind, status, verdict.reason
