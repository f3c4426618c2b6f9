"""`ckb validate`."""

import functools
from collections.abc import Mapping, Sequence

import click

from ckb.cli.options import Command, chooses_instances, json_option, target_options
from ckb.cli.output import counted, print_object
from ckb.diagnostics import CatalogError, CkbError, Diagnostic, Place
from ckb.model.arch import DEFAULT_ARCHS, Arch
from ckb.pipeline import count_usable
from ckb.plan.policy import Policy
from ckb.selection import Selection


def _errors_as_json(command: Command) -> Command:
    @functools.wraps(command)
    def run(**options: object) -> None:
        try:
            command(**options)
        except CkbError as error:
            if not options["as_json"]:
                raise
            placeless = [Diagnostic(Place(""), str(error))]
            _print_result(0, {}, error.problems if isinstance(error, CatalogError) else placeless)
            click.get_current_context().exit(1)

    return run


@click.command()
@_errors_as_json
@chooses_instances
@target_options
@json_option
def validate(
    selection: Selection, archs: tuple[Arch, ...], policy: Policy | None, as_json: bool
) -> None:
    """Check catalogs against CK's constraints, with no compile.

    Reports every error at once. An arch named by --arch must get at least one usable instance.
    """
    usable = count_usable(selection.instances, archs, policy, required=archs is not DEFAULT_ARCHS)
    if as_json:
        _print_result(len(selection.instances), usable, [])
    else:
        counts = ", ".join(f"{arch} {count:,}" for arch, count in usable.items())
        click.echo(f"Valid: {counted(len(selection.instances), 'instance')}. Usable on {counts}.")


def _print_result(
    instances: int, usable: Mapping[str, int], problems: Sequence[Diagnostic]
) -> None:
    errors = [problem.as_dict() for problem in problems]
    print_object({"valid": not errors, "instances": instances, "usable": usable, "errors": errors})
