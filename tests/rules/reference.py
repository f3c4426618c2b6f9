"""Makes docs/rules.md from what Bazel's starlark_doc_extract finds in the rules."""

import ast
import re
from collections import defaultdict
from pathlib import Path

from tests.support.reference import page, table

UPDATE = "CKB_UPDATE_DOCS=1 tools/bazel run //tests/rules"
# targets.bzl fills these in, and renames declare_X to ckb_X.
_FROM_THE_CATALOG = ("archs", "in_catalog", "ckb_version")


def _extracted(name):
    """Protobuf's reader needs a schema that Bazel doesn't ship. Bazel prints a field a line."""
    open_messages = [defaultdict(list)]
    for line in Path(f"tests/rules/{name}.textproto").read_text().splitlines():
        key, _, value = line.strip().partition(" ")
        if key == "}":
            open_messages.pop()
        elif value == "{":
            open_messages[-1][key].append(defaultdict(list))
            open_messages.append(open_messages[-1][key][-1])
        else:
            text = ast.literal_eval(f"b{value}").decode() if value[0] == '"' else value
            open_messages[-1][key[:-1]] = text
    return open_messages[0]


def _doc(message):
    assert message["doc_string"], f"this has no doc: {dict(message)}"
    return message["doc_string"].strip()


def _default(message):
    if message["mandatory"]:
        return "required"
    return f"`{message['default_value']}`" if message["default_value"] else ""


def _with_attributes(title, message):
    rows = [
        [f"`{each['name']}`", each["type"].lower().replace("_", " "), _default(each), _doc(each)]
        for each in message["attribute"]
        if each["type"] != "NAME"
    ]
    return f"### {title}", _doc(message), table(["Attribute", "Type", "Default", "Meaning"], rows)


def _macro(message):
    rows = [
        [f"`{'**' * ('KWARGS' in each['role'])}{each['name']}`", _default(each), _doc(each)]
        for each in message["parameter"]
        if each["name"] not in _FROM_THE_CATALOG
    ]
    name = re.sub("^declare_", "ckb_", message["function_name"])
    return f"### {name}", _doc(message), table(["Argument", "Default", "Meaning"], rows)


def _provider(message):
    rows = [[f"`{each['name']}`", _doc(each)] for each in message["field_info"]]
    return f"### {message['provider_name']}", _doc(message), table(["Field", "Meaning"], rows)


def _joined(sections):
    return [part for section in sections for part in section]


def rules():
    defs, workspace = _extracted("defs"), _extracted("workspace")
    [extension] = _extracted("extensions")["module_extension_info"]
    tags = (_with_attributes(f"ckb.{each['tag_name']}", each) for each in extension["tag_class"])
    return page(
        "Bazel rules",
        "[Bazel](bazel.md) shows them in use. Every other `.bzl` file is private.",
        "## @ckb//rules:extensions.bzl",
        _doc(extension),
        *_joined(tags),
        "## A catalog's targets.bzl",
        *_joined(map(_macro, _extracted("catalog_targets")["func_info"])),
        "## @ckb//rules:defs.bzl",
        *_joined(_with_attributes(each["rule_name"], each) for each in defs["rule_info"]),
        *_joined(map(_provider, defs["provider_info"])),
        "## @ckb//rules:workspace.bzl",
        *_joined(map(_macro, workspace["func_info"])),
        *_joined((f"### {x['rule_name']}", _doc(x)) for x in workspace["repository_rule_info"]),
        update=UPDATE,
    )
