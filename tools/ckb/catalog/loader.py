"""Read catalogs."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ckb.catalog.document import Document, parse_document, read_document
from ckb.catalog.expand import expand
from ckb.catalog.problems import CatalogError, Problem
from ckb.catalog.reader import Product, read_products
from ckb.errors import CkbError
from ckb.model import Instance, reconcile_policies

StrPath = str | os.PathLike[str]


def load(paths: StrPath | Iterable[StrPath]) -> tuple[Instance, ...]:
    """The validated instances of one or more catalog files, sorted by name.

    Raises CatalogError with every mistake in all the files.
    """
    files: dict[str, Path] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        files.setdefault(os.path.realpath(path), Path(path))
    if not files:
        raise CkbError("no catalog was given. Name at least one YAML file.")
    return _load(partial(read_document, path) for path in files.values())


def loads(text: str | bytes, file: str = "<catalog>") -> tuple[Instance, ...]:
    """As `load`, for a catalog's text. Errors call it `file`."""
    content = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return _load([partial(parse_document, content, file)])


def _load(sources: Iterable[Callable[[], Document]]) -> tuple[Instance, ...]:
    products: list[Product] = []
    problems: list[Problem] = []
    for read in sources:
        try:
            found, mistakes = read_products(read())
        except CatalogError as error:
            found, mistakes = [], list(error.problems)
        products += found
        problems += mistakes
    instances, mistakes = expand(products)
    if problems := problems + mistakes:
        raise CatalogError(*sorted(problems, key=lambda p: (p.place.file, p.place.line)))
    return reconcile_policies(sorted(instances, key=lambda instance: instance.name))
