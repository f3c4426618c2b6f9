"""The options that commands share: which instances, which archs, and JSON."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ckb.catalog import load
from ckb.cli.output import progress
from ckb.errors import CkbError
from ckb.kinds import ALGORITHMS
from ckb.library import PRESETS, Factory, Filter, Library, read_library, select
from ckb.model import DataType, Direction, Instance, Layout, Operation, Policy, reconcile_policies
from ckb.model.arch import DEFAULT_ARCHS, PROCESSORS, parse_archs

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path, readable=False)
"""A path that click leaves unchecked, so that all bad files are reported together."""


@dataclass(frozen=True)
class Selection:
    """The instances that a command line names."""

    instances: tuple[Instance, ...]
    library: Callable[[], Library]
    files: tuple[Path, ...]
    whole_library: bool
    """Whether the instances are CK's library, with no file and no filter."""

    @property
    def factories(self) -> tuple[Factory, ...]:
        """All of CK's factory functions if an instance belongs to one, and otherwise none."""
        wanted = any(instance.factories for instance in self.instances)
        return tuple(self.library().factories) if wanted else ()


def _completer(
    words: Iterable[object],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
        earlier, comma, start = typed.rpartition(",")
        fitting = (word for word in map(str, words) if word.lower().startswith(start.lower()))
        return [earlier + comma + word for word in fitting]

    return complete


_FILTERS: dict[str, tuple[Iterable[object], str]] = {
    "direction": (Direction, "forward, backward_data or backward_weight."),
    "dim": ((1, 2, 3), "1, 2 or 3 spatial dimensions."),
    "type": (DataType, "The signature's data type, such as fp16."),
    "layout": (Layout, "The layout of any tensor, such as NHWGC."),
    "op": (Operation, "A fused operation, or pass_through for none."),
    "kind": (ALGORITHMS, "The algorithm's kind, such as xdl."),
    "name": ((), "An instance's name. * and ? are wildcards."),
}

ck_option = click.option(
    "--ck",
    type=PATH,
    envvar="CKB_CK_ROOT",
    show_envvar=True,
    metavar="DIR",
    help="The CK source tree. By default, the pinned one.",
)

_SOURCE_OPTIONS: list[Decorator] = [
    click.argument("files", nargs=-1, type=PATH, metavar="[FILE]..."),
    click.option("--from-ck", is_flag=True, help="Read CK's own instance library."),
    ck_option,
    *(
        click.option(
            f"--{word}",
            f"{word}s",
            multiple=True,
            metavar="LIST",
            help=f"Filter: {text}",
            shell_complete=_completer(choices),
        )
        for word, (choices, text) in _FILTERS.items()
    ),
    click.option(
        "--preset",
        metavar="NAME",
        help=f"Filter: What a consumer uses ({', '.join(PRESETS)}).",
        shell_complete=_completer(PRESETS),
    ),
]

_TARGET_OPTIONS: list[Decorator] = [
    click.option(
        "--arch",
        "archs",
        multiple=True,
        metavar="LIST",
        help="Archs, such as 'gfx942;gfx90a:xnack+'.  "
        f"[default: {', '.join(map(str, DEFAULT_ARCHS))}]",
        shell_complete=_completer(PROCESSORS),
        callback=lambda context, _, lists: (
            parse_archs(lists) if lists and not context.resilient_parsing else DEFAULT_ARCHS
        ),
    ),
    click.option(
        "--policy",
        type=click.Choice([policy.value for policy in Policy], case_sensitive=False),
        help="Which kinds go to which archs.  [default: the catalog's]",
        callback=lambda _context, _parameter, name: name and Policy(name),
    ),
]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def target_options(command: Command) -> Command:
    """Give a command `archs: tuple[Arch, ...]` and `policy: Policy | None`."""
    return _apply(_TARGET_OPTIONS, command)


def chooses_instances(
    command: Command,
    *,
    from_ck_by_default: bool = False,
    read: Callable[..., Iterable[Instance]] = load,
) -> Command:
    """Give a command `selection: Selection`, from files, CK's library and filters."""

    @functools.wraps(command)
    def run(
        files: tuple[Path, ...],
        from_ck: bool,
        ck: Path | None,
        preset: str | None,
        **options: Any,  # noqa: ANN401
    ) -> None:
        lists = {f"{word}s": _words(word, options.pop(f"{word}s")) for word in _FILTERS}
        wanted = Filter(**lists, preset=preset)
        from_ck |= from_ck_by_default and not files
        if not files and not from_ck:
            raise click.UsageError("Name a catalog file, or give --from-ck.")
        library = functools.cache(lambda: read_ck_library(ck))
        own = read(files, factories=_factories(library) if ck else ()) if files else ()
        instances = _merge(own, library().instances if from_ck else ())
        whole = not files and wanted == Filter()
        command(selection=Selection(select(instances, wanted), library, files, whole), **options)

    return _apply(_SOURCE_OPTIONS, run)


def _factories(library: Callable[[], Library]) -> Iterator[Factory]:
    """The tree is read only if these are asked for."""
    yield from library().factories


def _apply(decorators: list[Decorator], command: Command) -> Command:
    for decorate in reversed(decorators):
        command = decorate(command)
    return command


def _words(option: str, lists: tuple[str, ...]) -> list[str]:
    words = re.findall(r"[^\s,;]+", " ".join(lists))
    if lists and not words:
        raise CkbError(f"--{option} is empty. Give it a value, or leave it out.")
    return words


def read_ck_library(root: Path | None) -> Library:
    """The library of the tree that --ck names, or of the pinned one."""
    from ckb.project import pinned_ck  # Most runs need no set-up code.

    root = root or pinned_ck()
    with progress("Reading CK's instance library"):
        return read_library(root)


def _merge(own: Iterable[Instance], shipped: Iterable[Instance]) -> tuple[Instance, ...]:
    by_name = {instance.name: instance for instance in shipped}
    for instance in own:
        if by_name.setdefault(instance.name, instance) is not instance:
            raise CkbError(
                f"both a catalog and CK's library have an instance named {instance.name}. "
                "Rename yours, or leave out --from-ck."
            )
    return reconcile_policies([by_name[name] for name in sorted(by_name)])
