"""The pages of the manual that are generated from the code."""

import inspect
import json
import os
from collections import Counter

import click

import ckb
from ckb.cli import main
from ckb.operators import PINNED
from tests.support.manual import ROOT

UPDATE = "CKB_UPDATE_DOCS=1 tools/dev pytest tests/unit/docs"


def assert_current(name, text, update=UPDATE):
    if os.environ.get("CKB_UPDATE_DOCS"):
        (ROOT / name).write_text(text, "utf-8")
    assert (ROOT / name).read_text("utf-8") == text, f"Run: {update}"


def page(title, *parts, update=UPDATE):
    notice = f"<!-- Generated from the code. To update: {update} -->"
    return "\n\n".join([notice, f"# {title}", *filter(None, parts)]) + "\n"


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells) if rows else ""


def _code(words):
    return ", ".join(f"`{word}`" for word in words)


def _options_table(records):
    return table(["Option", "Meaning"], [[f"`{names}`", text] for names, text in records])


def _options(context):
    options = [each for each in context.command.params if isinstance(each, click.Option)]
    return [each.get_help_record(context) for each in options if not each.hidden]


def _command_section(context, shared):
    options = _options(context)
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    inherited = _code(names.split()[0] for names, text in options if (names, text) in shared)
    return [
        f"## {context.command_path}",
        f"    {usage}",
        inspect.cleandoc(context.command.help).replace("\b\n", ""),
        _options_table([each for each in options if each not in shared]),
        inherited and f"[Shared options](#shared-options): {inherited}.",
    ]


def commands():
    root = click.Context(main, info_name="ckb", **main.context_settings)
    contexts = [
        click.Context(main.resolve_command(root, [name])[1], root, name)
        for name in main.list_commands(root)
    ]
    uses = Counter(option for context in contexts for option in _options(context))
    shared = [option for option, count in uses.items() if count > 3]
    return page(
        "Commands",
        "[Installing](install.md#the-command-line) has the conventions that they all follow.",
        *(part for context in contexts for part in _command_section(context, shared)),
        "## Shared options",
        _options_table(shared),
    )


def _values(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:  # The others are null, or other spellings of the first.
        return _values(schema["anyOf"][0])
    if "enum" in schema:
        return _code(each for each in schema["enum"] if type(each) is type(schema["enum"][0]))
    if "kind" in schema.get("required", ()):
        return "an algorithm of some [kind](#kinds)"
    if "allOf" in schema:
        return " or ".join(_values(each["then"]) for each in schema["allOf"] if "then" in each)
    if "additionalProperties" in schema:
        return f"name: {_values(schema['additionalProperties'])}"
    if schema["type"] == "array":
        return f"list of {_values(schema.get('items') or schema['prefixItems'][0])}"
    return schema["type"] if isinstance(schema["type"], str) else "name"


def _default(name, field, owner):
    if name in owner.get("required", ()):
        return "required"
    default = field.get("default")
    if default in (None, []) or isinstance(default, dict):
        return "optional"
    return "`{}`".format(json.dumps(default).replace('"', ""))


def _type_section(title, schema):
    rows = [
        [f"`{name}`", _values(field), _default(name, field, schema), field.get("description", "")]
        for name, field in schema.get("properties", {}).items()
        if name not in ("kind", "operator")
    ]
    body = table(["Key", "Values", "Default", "Note"], rows)
    return [title, schema.get("description"), body if "properties" in schema else _values(schema)]


def _op(direction, tag):
    kind = next((x for x in PINNED if (x.direction, x.name) == (direction, tag)), None)
    return f"`{kind.template.unqualified.removeprefix('DeviceGroupedConv')}`" if kind else ""


def fields():
    schema = ckb.json_schema()
    kinds = [
        [f"[`{tag}`](#{algorithm.__name__.lower()})", *(_op(each, tag) for each in ckb.Direction)]
        for tag, algorithm in PINNED.algorithms.items()
    ]
    types = (_type_section(f"### {name}", each) for name, each in schema["$defs"].items())
    return page(
        "Catalog fields",
        "[Catalogs](catalog.md) explains the format.",
        *_type_section("## The file", schema),
        "## Kinds",
        "The names of CK's ops leave out `DeviceGroupedConv`.",
        table(["`kind`", *(f"`{each}`" for each in ckb.Direction)], kinds),
        "## Types",
        *(part for section in types for part in section),
    )


GENERATED = {"docs/cli.md": commands, "docs/fields.md": fields}
