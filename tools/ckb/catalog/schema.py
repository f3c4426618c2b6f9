"""The catalog format as a JSON Schema, derived from the models that the loader uses."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from ckb.catalog.format import IGNORED_PREFIX, NAME_PATTERN, VERSION, Entry
from ckb.kinds import ALGORITHMS
from ckb.model import Layout, Model, Policy, Signature


def json_schema() -> dict[str, Any]:
    """A schema for editors. It checks a catalog's form, but not CK's constraints."""
    models: list[type[Model]] = [Signature, Entry, *ALGORITHMS.values()]
    references, schema = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Generator
    )
    reference = {model: references[model, "validation"] for model in models}

    def definition(model: type[Model]) -> dict[str, Any]:
        found: dict[str, Any] = schema["$defs"][reference[model]["$ref"].rpartition("/")[2]]
        return found

    for model in ALGORITHMS.values():
        definition(model)["properties"]["kind"] = {"type": "string"}
    name = {"type": ["string", "integer"], "pattern": NAME_PATTERN}
    entry = definition(Entry)["properties"]
    entry["signatures"] = entry["algorithms"] = _one_or_more(name)
    entry["specializations"] = _one_or_more(entry["specializations"]["items"])
    entry["name"]["anyOf"][0] = name

    algorithm = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": _any_spelling(ALGORITHMS, ALGORITHMS)},
        "allOf": [
            {
                "if": {"required": ["kind"], "properties": {"kind": {"pattern": _pattern([kind])}}},
                "then": reference[model],
            }
            for kind, model in ALGORITHMS.items()
        ],
    }
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "ckb catalog",
        "type": "object",
        "required": ["version", "signatures", "algorithms", "instances"],
        "properties": {
            "version": {"enum": [VERSION, str(VERSION), f"{VERSION}.0"]},
            "policy": entry["policy"] | {"description": Policy.__doc__},
            "signatures": _named(reference[Signature]),
            "algorithms": _named(algorithm),
            "algorithm_sets": _named(_one_or_more(name)) | {"type": ["object", "null"]},
            "instances": {"type": "array", "minItems": 1, "items": reference[Entry]},
        },
        "patternProperties": {f"^{IGNORED_PREFIX}": {}},
        "additionalProperties": False,
        **schema,
    }


class _Generator(GenerateJsonSchema):
    def enum_schema(self, schema: core_schema.EnumSchema) -> JsonSchemaValue:
        choice = schema["cls"]
        values = [member.value for member in choice]
        spellings = [*values, *choice._aliases()]
        if choice is Layout:
            spellings += [f"{value}_strided" for value in values]
        return {"description": choice.__doc__, **_any_spelling(values, spellings)}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _named(item: JsonSchemaValue) -> JsonSchemaValue:
    return {
        "type": "object",
        "propertyNames": {"pattern": NAME_PATTERN},
        "additionalProperties": item,
    }


def _one_or_more(item: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [{"type": "array", "minItems": 1, "items": item}, item]}


def _any_spelling(values: Iterable[str], spellings: Iterable[str]) -> JsonSchemaValue:
    """Editors complete from the first branch, and accept the second."""
    return {"type": "string", "anyOf": [{"enum": list(values)}, {"pattern": _pattern(spellings)}]}


def _pattern(words: Iterable[str]) -> str:
    """Any letter case and word breaks. JSON Schema's patterns have no flags."""
    spelt = (
        "[_-]*".join(
            f"[{c}{c.upper()}]" if c.isalpha() else c for c in re.sub("_", "", word.lower())
        )
        for word in words
    )
    return f"^({'|'.join(spelt)})$"
