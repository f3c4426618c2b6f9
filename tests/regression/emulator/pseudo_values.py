"""The values of AMD's pseudo-code, and the functions that it takes as given."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

FLOATS = {16: np.float16, 32: np.float32, 64: np.float64}


@dataclass(frozen=True)
class Value:
    kind: str
    """`u` or `b` for unsigned, `i` for signed, `f` for a float."""
    width: int
    number: int | float

    @classmethod
    def of(cls, kind, width, number):
        """Wraps an integer, and rounds a float."""
        if kind == "f":
            return cls(kind, width, float(FLOATS[width](number)))
        number = int(number) % 2**width
        return cls(kind, width, number - 2**width * (kind == "i" and number >> width - 1))

    @classmethod
    def from_bits(cls, kind, width, bits):
        bits %= 2**width
        if kind == "bf":
            return cls.from_bits("f", 32, bits << 16)
        if kind == "f":
            return cls(
                kind, width, float(np.dtype(f"u{width // 8}").type(bits).view(FLOATS[width]))
            )
        return cls.of(kind, width, bits)

    @property
    def bits(self):
        if self.kind == "f":
            return int(FLOATS[self.width](self.number).view(f"u{self.width // 8}"))
        return self.number % 2**self.width


def truth(condition):
    return Value("u", 1, int(bool(condition)))


def _real(function):
    return lambda x, *more: Value(
        "f", x.width, float(function(x.number, *(m.number for m in more)))
    )


def _fma(a, b, c):
    numbers = a.number, b.number, c.number
    rough = numbers[0] * numbers[1] + numbers[2]
    if not all(map(math.isfinite, numbers)):
        return Value("f", a.width, rough)
    exact = Fraction(a.number) * Fraction(b.number) + Fraction(c.number)
    return Value("f", a.width, float(exact) if 0 < abs(exact) < 2**1023 else rough)


def _exponent(x):
    limits = np.finfo(FLOATS[x.width])
    return Value("i", 32, x.bits >> limits.nmant & 2**limits.nexp - 1)


def _is_negative(x):
    return x.bits >> x.width - 1


def _ordered(x):
    return x.number, not _is_negative(x)


FUNCTIONS = {
    "abs": _real(abs),
    "cos": _real(np.cos),
    "floor": _real(np.floor),
    "fract": _real(lambda x: x - np.floor(x)),
    "log2": _real(np.log2),
    "mantissa": _real(lambda x: np.frexp(x)[0]),
    "pow": _real(np.power),
    "sin": _real(np.sin),
    "sqrt": _real(np.sqrt),
    "trunc": _real(np.trunc),
    "fma": _fma,
    "exponent": _exponent,
    "sign": lambda x: truth(_is_negative(x)),
    "signext": lambda x: Value("i", 64, x.number),
    "signext_from_bit": lambda x, n: Value.of("i", n.number or 1, x.number * (n.number > 0)),
    "isEven": lambda x: truth(math.isfinite(x.number) and x.number % 2 == 0),
    "isNAN": lambda x: truth(math.isnan(x.number)),
    # No input is a signalling NaN.
    "isQuietNAN": lambda x: truth(math.isnan(x.number)),
    "isSignalNAN": lambda x: truth(False),
    "cvtToQuietNAN": lambda x: x,
    "LT_NEG_ZERO": lambda x, y: truth(_ordered(x) < _ordered(y)),
    "GT_NEG_ZERO": lambda x, y: truth(_ordered(x) > _ordered(y)),
}
CONSTANTS = {"INF": math.inf, "NAN": math.nan, "PI": math.pi}


def convert(kind, width, x):
    """Such as f32_to_u32, which saturates."""
    if kind == "f":
        return Value.of(kind, width, x.number)
    low = -(2 ** (width - 1)) if kind == "i" else 0
    number = 0 if math.isnan(x.number) else x.number
    return Value.of(kind, width, min(max(number, low), low + 2**width - 1))
