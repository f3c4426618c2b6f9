"""Runs the pseudo-code of AMD's ISA manuals, for one lane."""

import operator
import re
from functools import cache

import numpy as np
from lark import Lark

from tests.regression.emulator.pseudo_values import CONSTANTS, FUNCTIONS, Value, convert, truth

_LEVELS = ('"||"', '"&&"', '"|"', '"^"', '"&"', '"=="|"!="|"<>"', '"<"|"<="|">"|">="')
_LEVELS += ('"<<"|">>"', '"+"|"-"', '"*"|"/"', '"**"')
_GRAMMAR = "".join(
    f"!?level{i}: level{i + 1} | level{i} ({signs}) level{i + 1} -> binary\n"
    for i, signs in enumerate(_LEVELS)
) + (
    f'!?level{len(_LEVELS)}: item | ("-"|"+"|"!"|"~") level{len(_LEVELS)} -> unary\n'
    r"""
    block: (statement ";")* statement?
    ?statement: item ASSIGN expression -> assign
        | "declare" NAME ":" TYPE ["[" NUMBER "]"] -> declare
        | "if" expression "then" block ("elsif" expression "then" block)* \
            ["else" block] "endif" -> when
        | "for" NAME "in" expression ":" expression "do" block "endfor" -> loop
        | item ASSIGN "lambda" "(" NAME ("," NAME)* ")" "(" (block | expression) ")" -> define
        | "return" expression -> give
        | "break" -> leave
    ?expression: level0 | level0 "?" expression ":" expression -> choose
    ?item: NUMBER -> number | NAME -> variable | "(" expression ")"
        | TYPE "(" expression ")" -> cast
        | NAME "(" expression ("," expression)* ")" -> call
        | "{" expression ("," expression)* "}" -> join
        | item "." NAME -> view
        | item "[" expression [":" expression] "]" -> part
    ASSIGN: /[-+]?=(?!=)/
    TYPE.2: /\d+'[UIFB]/
    NUMBER: /(\d+')?(0x[0-9a-f]+|\d+(\.\d+)?)[UFL]*/
    NAME: /[A-Za-z_]\w*/
    %ignore /\s+|\/\/.*/
    """
)
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<>": lambda a, b: a < b or a > b,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda a, b: a and b,
    "||": lambda a, b: a or b,
}
_PARSER = Lark(_GRAMMAR, start="block", parser="lalr")
_parse = cache(_PARSER.parse)


class _Jump(Exception):  # noqa: N818
    """A `break`, or a `return` with its value."""


def _type(text):
    """Of a cast such as 32'U, or of a view such as u32."""
    return re.sub(r"[\d']", "", text).lower(), int(re.search(r"\d+", text)[0])


class Machine:
    """`instructions` has the code of each instruction, since some call others."""

    def __init__(self, instructions, **variables):
        self._instructions, self.variables = instructions, variables

    def run(self, name):
        with np.errstate(all="ignore"):
            self._do(_parse(self._instructions[name]))
        return self.variables

    def _do(self, tree):
        return getattr(self, f"_{tree.data}")(*tree.children)

    def _block(self, *statements):
        for statement in statements:
            self._do(statement)

    def _declare(self, name, kind, count):
        zero = Value.of(*_type(kind), 0)
        self.variables[name] = [zero] * int(count) if count else zero

    def _when(self, *arms):
        for condition, block in zip(arms[:-1:2], arms[1::2], strict=True):
            if self._do(condition).number:
                return self._do(block)
        return arms[-1] and self._do(arms[-1])

    def _loop(self, name, first, last, block):
        try:
            for number in range(self._do(first).number, self._do(last).number + 1):
                self.variables[name] = Value("i", 32, number)
                self._do(block)
        except _Jump:
            pass

    def _define(self, target, _, *rest):
        def function(*values):
            try:
                arguments = dict(zip(rest[:-1], values, strict=True))
                return Machine(self._instructions, **arguments)._do(rest[-1])
            except _Jump as jump:
                return jump.args[0]

        self.variables[target.children[0]] = function

    def _give(self, expression):
        raise _Jump(self._do(expression))

    def _leave(self):
        raise _Jump

    def _assign(self, target, sign, expression):
        if sign == "=":
            return self._store(target, self._do(expression))
        value = self._binary(target, sign[0], expression)
        return self._store(target, Value.of(value.kind, value.width, value.number))

    def _store(self, target, value):
        inner, *rest = target.children
        if target.data == "variable":
            self.variables[inner] = value
        elif target.data == "join":
            bits = value.bits
            for each in reversed(target.children):
                width = self._do(each).width
                self._store(each, Value.of("u", width, bits))
                bits >>= width
        elif target.data == "view":
            kind, width = _type(rest[0])
            same_class = (kind == "f") == (value.kind == "f")
            bits = Value.of(kind, width, value.number).bits if same_class else value.bits
            self._store_bits(inner, 0, width, bits)
        elif isinstance(whole := self._do(inner), list):
            whole[self._do(rest[0]).number] = value
        else:
            high, low = self._range(*rest)
            self._store_bits(inner, low, high - low + 1, value.bits)

    def _store_bits(self, target, low, width, bits):
        old, mask = self._do(target), 2**width - 1 << low
        whole = max(old.width, low + width)
        self._store(target, Value.of("u", whole, old.bits & ~mask | bits << low & mask))

    def _range(self, high, low):
        return self._do(high).number, self._do(low or high).number

    def _number(self, text):
        size, digits, suffix = re.fullmatch(r"(?:(\d+)')?(.*?)([UFL]*)", text).groups()
        if "." in digits:
            return Value("f", int(size or (32 if suffix else 64)), float(digits))
        width = int(size or (64 if "LL" in suffix else 32))
        return Value.of("u" if "U" in suffix else "i", width, int(digits, 0))

    def _variable(self, name):
        if name in CONSTANTS:
            return Value("f", 64, CONSTANTS[name])
        return (
            self.variables.get(name, Value("u", 32, 0)) if name == "tmp" else self.variables[name]
        )

    def _view(self, item, name):
        value = self._do(item)
        if isinstance(value, dict):
            return value[name]
        kind, width = _type(name)
        if kind == value.kind == "f":
            return Value.of(kind, width, value.number)
        return Value.from_bits(kind, width, value.bits)

    def _part(self, item, high, low):
        whole, (high, low) = self._do(item), self._range(high, low)
        if isinstance(whole, list):
            return whole[high]
        if high < low:
            return Value("u", low + 1, int(f"{whole.bits % 2 ** (low + 1):0{low + 1}b}"[::-1], 2))
        return Value.of("u", high - low + 1, whole.bits >> low)

    def _cast(self, name, expression):
        (kind, width), value = _type(name), self._do(expression)
        if (kind == "f") != (value.kind == "f"):
            return Value.from_bits(kind, width, value.bits)
        return Value.of(kind, width, value.number)

    def _join(self, *expressions):
        bits = width = 0
        for value in map(self._do, expressions):
            bits, width = bits << value.width | value.bits, width + value.width
        return Value("u", width, bits)

    def _call(self, name, *expressions):
        values = [self._do(expression) for expression in expressions]
        if name.startswith("v_"):
            sources = {f"S{i}": value for i, value in enumerate(values)}
            inner = Machine(self._instructions, **self.variables | sources)
            return Value.from_bits(values[0].kind, values[0].width, inner.run(name)["D0"].bits)
        if conversion := re.fullmatch(r"(?:[fiu]|bf)\d+_to_([fiu]\d+)", name):
            return convert(*_type(conversion[1]), *values)
        return (FUNCTIONS.get(name) or self.variables[name])(*values)

    def _choose(self, condition, yes, no):
        return self._do(yes if self._do(condition).number else no)

    def _unary(self, sign, expression):
        x = self._do(expression)
        if sign == "!":
            return truth(not x.number)
        number = ~x.number if sign == "~" else -x.number if sign == "-" else x.number
        return Value.of(x.kind, x.width, number)

    def _binary(self, left, sign, right):
        x, y = self._do(left), self._do(right)
        if sign in _COMPARISONS:
            return truth(_COMPARISONS[sign](x.number, y.number))
        if sign in ("<<", ">>"):
            shift = operator.lshift if sign == "<<" else operator.rshift
            return Value.of(x.kind, x.width, shift(x.number, y.number))
        if sign == "**":
            return Value("f", 64, float(np.power(x.number, y.number)))
        number, width = _ARITHMETIC[sign](x.number, y.number), max(x.width, y.width)
        # A float is rounded only where it is stored.
        return (
            Value("f", width, float(number)) if x.kind == "f" else Value.of(x.kind, width, number)
        )
