"""A package in a folder, checked against its manifest before any of it is run."""

import hashlib
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ckb.diagnostics import CkbError, quote
from ckb.manifest.reader import read_keys
from ckb_actions.schema import Manifest

_SELF_TEST, _LIBRARY = "bin/ckb-self-test", "lib/libckb.so"
_HOST_PART, _DEVICE_PARTS = "ckb_generic.tar.gz", "ckb_gfx*.tar.gz"
_REMEDY = "Give a package's .tar.gz, or the folder that it unpacks to."


@dataclass(frozen=True)
class Shipped:
    """An instance on one arch. `signature` is a slug."""

    name: str
    arch: str
    signature: str
    kind: str = ""


@dataclass(frozen=True)
class Package:
    """`name` is the path that was given, and `entries` are the usable ones."""

    name: str
    self_test: Path
    entries: tuple[Shipped, ...]
    checksum: str = ""
    """That of its library."""


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    """A .tar.gz is unpacked for as long as the block runs, with the parts that it needs."""
    if path.is_dir():
        yield _checked(path, read_keys(path), path)
    elif path.is_file() and not tarfile.is_tarfile(path) and path.suffix not in (".gz", ".tgz"):
        raise CkbError(f"{path} is not a package. {_REMEDY} A log goes after --problems.")
    else:
        manifest = read_keys(path)  # It has the limits on an archive's size, and names any damage.
        with TemporaryDirectory(prefix="ckb-verify-") as scratch:
            folder = _unpack(path, Path(scratch))
            for part in _other_parts(path, manifest):
                read_keys(part)
                _unpack(part, Path(scratch))
            yield _checked(folder, read_keys(folder), path)


def distinct_packages(paths: Sequence[Path]) -> list[Path]:
    """Without repeats, or a split package's host part where a device part stands for it."""
    hosts = {path.with_name(_HOST_PART) for path in paths if path.match(_DEVICE_PARTS)}
    return [path for path in dict.fromkeys(paths) if path not in hosts]


def _other_parts(path: Path, manifest: Manifest) -> list[Path]:
    if manifest.get("split"):
        return sorted(path.parent.glob(_DEVICE_PARTS))
    if not any(name.endswith(".kpack") for name in manifest.get("sha256", {})):
        return []
    if not (host := path.with_name(_HOST_PART)).is_file():
        raise CkbError(f"{path} has only device code. Put its {_HOST_PART} beside it.")
    return [host]


def _unpack(path: Path, scratch: Path) -> Path:
    try:
        with tarfile.open(path, "r:gz") as archive:
            archive.extractall(scratch, filter="data")
    except (EOFError, tarfile.TarError, zlib.error) as error:
        raise CkbError(f"{path} is damaged, or is no .tar.gz: {error}. {_REMEDY}") from None
    folders = {each.parent for each in scratch.glob("*/manifest*.json")}
    if len(folders) != 1:
        raise CkbError(f"{path} holds {len(folders)} packages, not one. {_REMEDY}")
    return folders.pop()


def _checked(folder: Path, manifest: Manifest, path: Path) -> Package:
    if (checksums := manifest.get("sha256")) is None:
        raise CkbError(f"{path} is not a package: its manifest has no sha256. {_REMEDY}")
    for name in dict.fromkeys([_SELF_TEST, _LIBRARY, *checksums]):
        if fault := _fault(folder / name, checksums.get(name)):
            raise CkbError(f"{path} is damaged: {quote(name)} {fault}. Copy or build it again.")
    usable = (each for each in manifest["instances"] if each["usable"])
    entries = tuple(
        Shipped(x["name"], x["arch"], x.get("signature", ""), x["kind"]) for x in usable
    )
    if not entries and manifest.get("split"):
        raise CkbError(f"{path} has no device code. Add an arch's .tar.gz or device wheel.")
    if not entries:
        raise CkbError(f"{path} has no usable instance, so there is nothing to run.")
    return Package(str(path), (folder / _SELF_TEST).absolute(), entries, checksums[_LIBRARY])


def _fault(file: Path, checksum: str | None) -> str:
    if not file.is_file():
        return "is missing"
    with file.open("rb") as content:
        found = hashlib.file_digest(content, "sha256").hexdigest()
    return "" if found == checksum else "does not have the checksum in its manifest"
