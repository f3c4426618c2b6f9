"""Read a YAML file into plain data that remembers its lines.

The data is put together from libyaml's events. PyYAML's own loaders forget lines, let a repeated
key replace the first, read `010` as 8 and `no` as false, and recurse in C with no limit.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ckb.catalog.limits import MAX_BYTES, MAX_DEPTH, MAX_VALUES
from ckb.catalog.problems import CatalogError, KeyPath, Place, Problem, quote, suggest

_INTEGER = re.compile(r"0|[-+]?[1-9][0-9]{0,17}")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


class _Map(dict[str, Any]):
    __slots__ = ("marks",)
    marks: dict[str, yaml.Mark]


class _List(list[Any]):
    __slots__ = ("marks",)
    marks: list[yaml.Mark]


@dataclass(frozen=True)
class Document:
    """The data of one file, and the mistakes that did not stop it from being read."""

    file: str
    data: Any
    problems: list[Problem]

    def place(self, path: KeyPath) -> Place:
        """Where `path` is written. For a key that is absent, the line is that of its parent."""
        mark = self._follow(path)[1]
        return Place(self.file, mark.line + 1 if mark else 1, path)

    def origin(self, path: KeyPath) -> Hashable:
        """A token that is equal for paths that lead, through aliases, to the same text."""
        value, mark, rest = self._follow(path)
        return (id(value if rest and isinstance(value, dict) else mark), rest)

    def at(self, path: KeyPath) -> Any:  # noqa: ANN401
        """The value at `path`, or None."""
        value, _, rest = self._follow(path)
        return None if rest else value

    def _follow(self, path: KeyPath) -> tuple[object, yaml.Mark | None, KeyPath]:
        value, mark = self.data, None
        for depth, key in enumerate(path):
            if not _has(value, key):
                return value, mark, path[depth:]
            value, mark = value[key], value.marks[key]
        return value, mark, ()


def _has(value: object, key: str | int) -> bool:
    if isinstance(value, _List):
        return isinstance(key, int) and key < len(value)
    return isinstance(value, _Map) and key in value


def read_document(path: Path) -> Document:
    """Read one file."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        problem = Problem(Place(str(path)), f"Can't read this catalog: {error.strerror}.")
        raise CatalogError(problem) from None
    return parse_document(content, str(path))


def parse_document(content: bytes, file: str) -> Document:
    """Read YAML that came from `file`."""
    if len(content) > MAX_BYTES:
        message = f"The file is larger than the limit of {MAX_BYTES // 2**20} MiB."
        raise CatalogError(Problem(Place(file), message, "Split it into several catalogs."))
    composer = _Composer(file, yaml.parse(content, yaml.CSafeLoader))
    try:
        return Document(file, composer.compose(), composer.problems)
    except yaml.reader.ReaderError as error:
        place = Place(file, content.count(b"\n", 0, error.position) + 1)
        problem = Problem(place, f"This is not text: {error.reason}.", "Save it as UTF-8 YAML.")
    except yaml.MarkedYAMLError as error:
        problem = _syntax_problem(error, content, file)
    raise CatalogError(*composer.problems, problem)


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes, file: str) -> Problem:
    lines = content.splitlines()
    line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    message = f"This is not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f", {error.context} that starts on line {error.context_mark.line + 1}"
    tabbed = re.match(rb" *\t", lines[line - 1])
    return Problem(Place(file, line), message + ".", "Indent with spaces." if tabbed else "")


@dataclass
class _Composer:
    file: str
    events: Iterator[Any]
    problems: list[Problem] = field(default_factory=list)
    anchors: dict[str, tuple[Any, int]] = field(default_factory=dict)
    """Each anchor's value, and how many values that holds."""
    count: int = 0
    path: list[str | int] = field(default_factory=list)

    def compose(self) -> object:
        data = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self.events))
                if data is not None and value is not None:
                    remedy = "Give each catalog a file of its own."
                    raise self._fatal(event, "A second YAML document starts here.", remedy)
                data = data if value is None else value
        return data

    def _value(self, event: Any) -> object:  # noqa: ANN401
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        start = self.count
        self._count(event, 1)
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif len(self.path) >= MAX_DEPTH:
            del self.path[3:]
            raise self._fatal(event, f"This is nested deeper than the limit of {MAX_DEPTH} levels.")
        else:
            value = self._map() if isinstance(event, yaml.MappingStartEvent) else self._list()
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - start
        return value

    def _alias(self, event: yaml.AliasEvent) -> object:
        if event.anchor not in self.anchors:
            message = f"No anchor {quote(event.anchor)} is complete before this alias."
            raise self._fatal(event, message, suggest(event.anchor, self.anchors))
        value, size = self.anchors[event.anchor]
        self._count(event, size)
        return value

    def _list(self) -> _List:
        items = _List()
        items.marks = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.path.append(len(items))
            items.marks.append(event.start_mark)
            items.append(self._value(event))
            self.path.pop()
        return items

    def _map(self) -> _Map:
        pairs = _Map()
        pairs.marks = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._fatal(event, "A key must be a plain word.")
            self._value(event)
            key = event.value
            self.path.append(key)
            value = self._value(next(self.events))
            if key in pairs:
                message = f"This key is already on line {pairs.marks[key].line + 1}."
                self.problems.append(self._problem(event, message, "Rename or remove one of them."))
            else:
                pairs[key], pairs.marks[key] = value, event.start_mark
            self.path.pop()
        if "<<" in pairs:
            self._merge(pairs)
        return pairs

    def _merge(self, pairs: _Map) -> None:
        merged, mark = pairs.pop("<<"), pairs.marks.pop("<<")
        for source in merged if isinstance(merged, _List) else [merged]:
            if not isinstance(source, _Map):
                place = Place(self.file, mark.line + 1, (*self.path, "<<"))
                message = f"Only maps can be merged, but this is {quote(source)}."
                raise CatalogError(*self.problems, Problem(place, message, "Write `<<: *anchor`."))
            for key in source:
                if key not in pairs:
                    pairs[key], pairs.marks[key] = source[key], source.marks[key]

    def _count(self, event: yaml.Event, values: int) -> None:
        self.count += values
        if self.count > MAX_VALUES:
            message = (
                f"With its aliases expanded, the file passes the limit of {MAX_VALUES:,} values."
            )
            raise self._fatal(event, message, "Split it into several catalogs.")

    def _problem(self, event: Any, message: str, remedy: str) -> Problem:  # noqa: ANN401
        place = Place(self.file, event.start_mark.line + 1, tuple(self.path))
        return Problem(place, message, remedy)

    def _fatal(self, event: yaml.Event, message: str, remedy: str = "") -> CatalogError:
        return CatalogError(*self.problems, self._problem(event, message, remedy))


def _scalar(event: yaml.ScalarEvent) -> object:
    """Whole numbers, booleans and null. All else stays text, for the model to interpret."""
    text = event.value
    if event.style:
        return text
    return int(text) if _INTEGER.fullmatch(text) else _CONSTANTS.get(text.lower(), text)
