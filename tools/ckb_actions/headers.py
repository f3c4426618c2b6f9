"""Gathers the headers of several include folders into one."""

import argparse
import re
import shutil
from pathlib import Path

from ckb_actions import command_line

# CK's folder also has a copy of RapidJSON, which would hide a consumer's own.
_SHIPPED = re.compile(r"(ck|ck_tile|ckb|hip)/.*\.(h|hpp|inc)")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add --headers and --include."""
    # argparse takes time that is quadratic in the number of options, so this one is given once.
    parser.add_argument("--headers", nargs="+", required=True)
    parser.add_argument("--include", type=Path, action="append", required=True)


def by_include_path(options: argparse.Namespace) -> dict[str, Path]:
    """Map what follows `#include` to its file. The first folder that has a header wins."""
    return {
        name: Path(header)
        for folder in reversed(options.include)
        for header in options.headers
        if header.startswith(f"{folder}/")
        and _SHIPPED.fullmatch(name := header.removeprefix(f"{folder}/"))
    }


def main() -> None:
    """Copy the headers into a folder."""
    parser = command_line.parser(__doc__)
    add_options(parser)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    for name, source in by_include_path(options).items():
        (options.out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, options.out / name)


if __name__ == "__main__":
    main()
