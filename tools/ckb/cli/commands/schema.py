"""`ckb schema`."""

import click

from ckb.catalog import json_schema
from ckb.cli.output import print_object


@click.command()
def schema() -> None:
    """Print the JSON Schema of a catalog, for editors."""
    print_object(json_schema())
