"""Read catalogs."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ckb.catalog.document import Document, parse_document, read_document
from ckb.catalog.expand import expand
from ckb.catalog.factories import FactoryCheck
from ckb.catalog.problems import CatalogError, Problem
from ckb.catalog.reader import Product, read_products
from ckb.errors import CkbError
from ckb.library import Factory
from ckb.model import Instance, reconcile_policies

StrPath = str | os.PathLike[str]


def load(
    paths: StrPath | Iterable[StrPath], *, factories: Iterable[Factory] | None = None
) -> tuple[Instance, ...]:
    """The validated instances of one or more catalog files, sorted by name.

    `factories` are those of another CK than the pinned one, such as `Library.factories`.
    Raises CatalogError with every mistake in all the files.
    """
    files = distinct_files([paths] if isinstance(paths, str | os.PathLike) else paths)
    if not files:
        raise CkbError("no catalog was given. Name at least one YAML file.")
    return load_documents((partial(read_document, path) for path in files), factories)


def loads(
    text: str | bytes, file: str = "<catalog>", *, factories: Iterable[Factory] | None = None
) -> tuple[Instance, ...]:
    """As `load`, for a catalog's text. Errors call it `file`."""
    content = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return load_documents([partial(parse_document, content, file)], factories)


def distinct_files(paths: Iterable[StrPath]) -> list[Path]:
    """The first name of each file."""
    files: dict[str, Path] = {}
    for path in paths:
        files.setdefault(os.path.realpath(path), Path(path))
    return list(files.values())


def load_documents(
    sources: Iterable[Callable[[], Document]], factories: Iterable[Factory] | None
) -> tuple[Instance, ...]:
    """As `load`, for documents that are yet to be read."""
    products: list[Product] = []
    problems: list[Problem] = []
    for read in sources:
        try:
            found, mistakes = read_products(read())
        except CatalogError as error:
            found, mistakes = [], list(error.problems)
        products += found
        problems += mistakes
    instances, mistakes = expand(products, FactoryCheck(factories))
    if problems := problems + mistakes:
        raise CatalogError(*sorted(problems, key=lambda p: (p.place.file, p.place.line)))
    return reconcile_policies(sorted(instances, key=lambda instance: instance.name))
