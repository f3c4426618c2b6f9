"""`ckb schema`."""

import json

import click

from ckb.catalog import json_schema


@click.command()
def schema() -> None:
    """Print the JSON Schema of a catalog, for editors."""
    click.echo(json.dumps(json_schema(), indent=2))
