"""From plain data to one signature, algorithm or entry, wherever the data came from."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ckb.catalog.limits import MAX_PROBLEMS
from ckb.catalog.mistakes import Mistake, explain, unknown_key
from ckb.catalog.problems import closest, quote, suggest
from ckb.kinds import ALGORITHMS
from ckb.model import Algorithm

_M = TypeVar("_M", bound=BaseModel)
Parser = Callable[[object], _M]


class InvalidError(Exception):
    """The data does not fit its model. The caller knows where it was written."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(islice(mistakes, MAX_PROBLEMS))


def parser(model: type[_M]) -> Parser[_M]:
    """A function that reads `model`, or raises InvalidError."""

    def parse(data: object) -> _M:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise InvalidError(explain(error, model)) from None

    return parse


def parse_algorithm(data: object) -> Algorithm:
    """Read an algorithm of the class that its `kind` names."""
    if not isinstance(data, dict):
        return parser(Algorithm)(data)
    if "kind" not in data:
        if typo := closest("kind", data):
            raise InvalidError([unknown_key((typo,), ["kind"])])
        remedy = f"Add one of {', '.join(ALGORITHMS)}."
        raise InvalidError([Mistake(("kind",), "The key kind is missing.", remedy)])
    written = data["kind"]
    if not (kind := isinstance(written, str) and _KINDS.get(_fold(written))):
        message = f"Unknown kind: {quote(written)}."
        raise InvalidError([Mistake(("kind",), message, suggest(written, ALGORITHMS))])
    return parser(ALGORITHMS[kind])(data | {"kind": kind})


def _fold(kind: str) -> str:
    return kind.strip().lower().replace("_", "").replace("-", "")


_KINDS = {_fold(name): name for name in ALGORITHMS}
