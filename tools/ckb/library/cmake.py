"""Finds the sources that one of CK's CMakeLists.txt puts into the instance library."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ckb.library.text import SourceLine, read_text

_COMMAND = re.compile(r"(?P<name>\w+)\s*\((?P<arguments>(?:[^()]|\([^()]*\))*)\)|\S")
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Sharding:
    """CK builds a template `count` times, and defines `add_<name>` to call each build in turn."""

    name: str
    count: int


@dataclass(frozen=True)
class Source:
    path: Path
    listed_at: SourceLine
    sharding: Sharding | None = None


def listed_sources(cmake_lists: Path) -> list[Source]:
    """Returns the sources of a full build: every data type, with the DL kernels."""
    variables: defaultdict[str, list[str | Source]] = defaultdict(list)
    library: list[Source] = []

    def expand(words: list[str]) -> Iterator[str | Source]:
        for word in words:
            variable = _VARIABLE.fullmatch(word)
            yield from variables[variable[1]] if variable else [word]

    for place, command in _commands(cmake_lists):
        match command:
            case ["set", variable, *words]:
                variables[variable] = list(expand(words))
            case ["list", "APPEND", variable, *words]:
                variables[variable] += list(expand(words))
            case ["generate_sharded_instantiations", *words]:
                variable, template = _sharded_source(words, place)
                variables[variable].append(template)
            case ["add_instance_library", _, *words]:
                library += (
                    Source(cmake_lists.parent / item, place) if isinstance(item, str) else item
                    for item in expand(words)
                )
            case ["if", "DL_KERNELS"] | ["if", *_, "OR", "NOT", "DEFINED", "DTYPES"]:
                pass  # True in a full build.
            case ["endif"] | ["include", "ShardInstantiation"]:
                pass
            case _:
                raise place.error(f"cannot follow `{command[0]}({' '.join(command[1:])})`")
    return list({source.path: source for source in library}.values())


def _commands(path: Path) -> Iterator[tuple[SourceLine, list[str]]]:
    text = re.sub(r"#.*", "", read_text(path))
    for command in _COMMAND.finditer(text):
        place = SourceLine(path, text.count("\n", 0, command.start()) + 1)
        if not command["name"]:
            raise place.error("expected a CMake command")
        words = [word.strip('"') for word in command["arguments"].split()]
        yield place, [command["name"].lower(), *words]


def _sharded_source(words: list[str], place: SourceLine) -> tuple[str, Source]:
    match dict(zip(words[::2], words[1::2], strict=False)):
        case {
            "INSTANCES_NAME": name,
            "TEMPLATE_FILE": template,
            "NUM_SHARDS": count,
            "SRC_LIST": variable,
        } if count.isdecimal() and int(count) > 0:
            return variable, Source(place.path.parent / template, place, Sharding(name, int(count)))
    raise place.error("expected INSTANCES_NAME, TEMPLATE_FILE, SRC_LIST and a positive NUM_SHARDS")
