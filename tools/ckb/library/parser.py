"""Parses the subset of C++ in which CK's instance library is written.

Aliases and constants from the library's own files are resolved. Any other name is one of CK's
classes or values: it loses its namespaces and is left for `ckb.kinds` to accept or refuse.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from ckb.library.templates import (
    METAPROGRAMS,
    AliasTemplate,
    Expression,
    Parameter,
    apply,
    explicit_gemm_ops,
)
from ckb.library.text import SourceLine, read_text
from ckb.library.tokens import END, Tokens
from ckb.model import Condition
from ckb.model.cpp import CppType

_LIBRARY_HEADERS = "ck/library/tensor_operation_instance/"
_HELPER_HEADERS = _LIBRARY_HEADERS + "add_"  # They define the two calls that `_statement` knows.
_NAME = re.compile(r"(?:[a-z_]+::)*(\w+(?:::\w+)?)")

# What CK's CMake defines for a build of every data type and every arch.
_FULL_BUILD = (
    *(f"CK_ENABLE_{type_}" for type_ in ("INT8", "FP8", "BF8", "FP16", "BF16", "FP32", "FP64")),
    *("CK_USE_XDL", "CK_USE_WMMA", "DL_KERNELS"),
)
_INTERWAVE_BY_DEFAULT = "CK_EXPERIMENTAL_DEFAULT_TO_INTER_WAVE_SCHEDULING"
_SWITCH = re.compile(rf"^#define (CK_BUILD_DEPRECATED|{_INTERWAVE_BY_DEFAULT}) (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Addition:
    """A statement that appends a tuple of ops to the function's vector."""

    ops: Expression
    condition: Condition
    place: SourceLine


@dataclass(frozen=True)
class Function:
    """`void name(vector&)`. A declaration has no body."""

    name: str
    parameters: list[Parameter]
    vector: Expression
    body: list[Addition] | None
    place: SourceLine


@dataclass
class Unit:
    """The names that a file and its includes define, and the file's own functions."""

    names: dict[str, Expression | AliasTemplate] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)


class Tree:
    """A CK tree. Each header is parsed once."""

    def __init__(self, root: Path) -> None:
        switches = _SWITCH.findall(read_text(root / "include/ck/ck.hpp"))
        self.macros = dict.fromkeys(_FULL_BUILD, 1) | {name: int(on) for name, on in switches}
        self.include_dir = root / "library/include"
        self._units: dict[Path, Unit] = {}

    def parse(self, path: Path, wanted_by: SourceLine | None = None) -> Unit:
        if path not in self._units:
            self._units[path] = Unit()  # Stored first, so that a cycle of includes ends.
            _Parser(self, self._units[path], path, wanted_by).parse()
        return self._units[path]


class _Parser:
    def __init__(self, tree: Tree, unit: Unit, path: Path, wanted_by: SourceLine | None) -> None:
        self._tree = tree
        self._unit = unit
        self._tokens = Tokens(path, read_text(path, wanted_by), tree.macros)
        self._parameters: Mapping[str, Parameter] = {}

    def parse(self) -> None:
        while self._tokens.peek() is not END:
            self._declaration()

    def _declaration(self) -> None:
        tokens = self._tokens
        parameters = self._template_header()
        if tokens.accept("#include"):
            self._include(tokens.place, tokens.take())
        elif tokens.accept("namespace"):
            tokens.take()
            tokens.expect("{")
            while not tokens.accept("}"):
                self._declaration()
        elif tokens.accept("using"):
            if tokens.accept("namespace"):
                tokens.take()
            else:
                self._definition(parameters)
            tokens.expect(";")
        elif tokens.accept("static"):
            tokens.expect("constexpr", "auto")
            self._definition(parameters)
            tokens.expect(";")
        elif tokens.accept("void"):
            self._function(parameters)
        elif tokens.accept("struct"):
            self._skip_factory_class()
        elif not tokens.accept(";"):
            raise tokens.unexpected("a namespace, an alias, a constant or a function")

    def _include(self, place: SourceLine, quoted: str) -> None:
        header = quoted.strip('"')
        if header.endswith(".inc"):  # A fragment, which uses the names of the file around it.
            _Parser(self._tree, self._unit, place.path.parent / header, place).parse()
        elif header.startswith(_LIBRARY_HEADERS) and not header.startswith(_HELPER_HEADERS):
            self._unit.names |= self._tree.parse(self._tree.include_dir / header, place).names

    def _template_header(self) -> list[Parameter]:
        tokens = self._tokens
        self._parameters = parameters = dict[str, Parameter]()
        if tokens.accept("template"):
            tokens.expect("<")
            for _ in self._comma_separated():
                tokens.take()  # `typename`, or the type of a value.
                is_pack = tokens.accept("...")
                name = tokens.take()
                default = self._expression() if tokens.accept("=") else None
                parameters[name] = Parameter(name, default, is_pack)
        return list(parameters.values())

    def _definition(self, parameters: list[Parameter]) -> None:
        name = self._tokens.take()
        self._tokens.expect("=")
        value = self._expression()
        self._unit.names[name] = AliasTemplate(name, parameters, value) if parameters else value

    def _skip_factory_class(self) -> None:
        """The class only calls the functions, so it holds no instance."""
        self._tokens.expect("DeviceOperationInstanceFactory")
        depth = 0
        while (token := self._tokens.take()) != ";" or depth:
            depth += (token == "{") - (token == "}")

    def _function(self, parameters: list[Parameter]) -> None:
        tokens = self._tokens
        place, name = tokens.place, tokens.take()
        tokens.expect("(")
        tokens.accept("[[maybe_unused]]")
        vector = self._expression()
        tokens.expect("&")
        variable = "" if tokens.peek() == ")" else tokens.take()
        tokens.expect(")")
        body = None if tokens.accept(";") else list(self._statement(variable, Condition.ALWAYS))
        self._unit.functions.append(Function(name, parameters, vector, body, place))

    def _statement(self, variable: str, condition: Condition) -> Iterator[Addition]:
        tokens = self._tokens
        place = tokens.place
        if tokens.accept("{"):
            while not tokens.accept("}"):
                yield from self._statement(variable, condition)
        elif tokens.accept("add_device_operation_instances"):
            tokens.expect("(", variable, ",")
            yield Addition(self._expression(), condition, place)
            tokens.expect("{", "}", ")", ";")
        elif tokens.accept("add_explicit_gemm_device_operation_instances"):
            tokens.expect("<")
            yield Addition(apply(explicit_gemm_ops, self._arguments(), place), condition, place)
            tokens.expect("(", variable, ")", ";")
        elif tokens.accept("std::ignore"):
            tokens.expect("=", variable, ";")
        elif condition is Condition.ALWAYS and tokens.accept("if"):
            then, otherwise = self._gfx950_test()
            yield from self._statement(variable, then)
            if tokens.accept("else"):
                yield from self._statement(variable, otherwise)
        elif not tokens.accept(";"):
            raise tokens.unexpected("a call that adds instances")

    def _gfx950_test(self) -> tuple[Condition, Condition]:
        tokens = self._tokens
        tokens.expect("(", "ck::get_device_name", "(", ")")
        branches = Condition.ONLY_GFX950, Condition.EXCEPT_GFX950
        if not tokens.accept("=="):
            tokens.expect("!=")
            branches = branches[::-1]
        tokens.expect('"gfx950"', ")")
        return branches

    def _expression(self) -> Expression:
        tokens = self._tokens
        name = tokens.peek()
        meaning = self._parameters.get(name) or self._unit.names.get(name) or _plain_name(name)
        if meaning is None:
            raise tokens.unexpected("a type or a value")
        tokens.take()
        if isinstance(meaning, AliasTemplate):
            place = tokens.place
            tokens.expect("<")
            return apply(meaning, self._arguments(), place)
        if isinstance(meaning, Parameter) and meaning.is_pack:
            tokens.expect("...")
        elif isinstance(meaning, CppType) and not meaning.args and tokens.accept("<"):
            place = tokens.place
            template = METAPROGRAMS.get(meaning.name) or partial(CppType, meaning.name)
            return apply(template, self._arguments(), place)
        elif name == "make_default_loop_scheduler":
            tokens.expect("(", ")")
            interwave = self._tree.macros.get(_INTERWAVE_BY_DEFAULT)
            return CppType("LoopScheduler::Interwave" if interwave else "LoopScheduler::Default")
        return meaning

    def _arguments(self) -> list[Expression]:
        return [self._expression() for _ in self._comma_separated()]

    def _comma_separated(self) -> Iterator[None]:
        """Yields before each item of a list, and takes the `>` that ends it."""
        if self._tokens.accept(">"):
            return
        yield
        while self._tokens.accept(","):
            yield
        self._tokens.expect(">")


@cache
def _plain_name(token: str) -> CppType | None:
    """Drops namespaces, which CK spells in lower case, and keeps an enumerator's enum."""
    name = _NAME.fullmatch(token)
    return CppType(name[1]) if name else None
