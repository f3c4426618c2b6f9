"""Writing generated files, so that exactly the current set is left and nothing else is touched."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ckb.errors import CkbError

_INVENTORY = ".ckb-generated"


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Write files, remove those of an earlier run that are now stale, and keep all others."""
    inventory = folder / _INVENTORY
    earlier = set(inventory.read_text().splitlines()) if inventory.exists() else set()
    root = folder.resolve()
    for name in sorted(files.keys() | earlier):
        if (root / name).resolve() != root / name or Path(name).is_absolute():
            raise CkbError(f"{folder / name} is a link, or leads out of {folder}. Remove it.")
        if name not in earlier and (root / name).exists():
            raise CkbError(
                f"{folder / name} exists, and ckb didn't write it. Choose another folder."
            )

    folder.mkdir(parents=True, exist_ok=True)
    # Claim the new files first, so that a run after an interrupted one still knows them.
    inventory.write_text(_lines(files.keys() | earlier))
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / name).parent.rmdir()
    inventory.write_text(_lines(set(files)))


def _lines(names: set[str]) -> str:
    return "".join(f"{name}\n" for name in sorted(names))
