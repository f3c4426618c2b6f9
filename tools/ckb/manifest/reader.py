"""Read manifest.json, on its own or in a package."""

import codecs
import gzip
import json
import os
import tarfile
import zlib
from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ckb.diagnostics import CkbError, Place, quote
from ckb.manifest.model import BuildOutcome, Manifest, Resources, Status
from ckb_actions import schema
from ckb_actions.schema import FORMAT_VERSION

MAX_BYTES = 4 * 2**30
MAX_PACKAGE_BYTES = 64 * 2**30
MAX_PACKAGE_FILES = 50_000

_FILE_NAME, _OF_AN_ARCH = "manifest.json", "manifest.gfx*.json"
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**20
_REMEDY = f"Give a package's .tar.gz, or the {_FILE_NAME} of a library."
_SCHEMA = TypeAdapter(list[schema.Manifest], config=ConfigDict(strict=True))
"""Of a list, since pydantic takes no settings for a TypedDict itself."""


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """Read a manifest.json, a package's .tar.gz, or a folder that holds a manifest.json."""
    written = read_keys(path)
    outcomes = (
        *map(_built, written["instances"]),
        *(_outcome(each, "skipped") for each in written["skipped"]),
    )
    pins = written["ck"].get("pins")
    settings = {
        "ckb": written["ckb_version"],
        "CK": written["ck"]["version"] + (f" ({pins[0]})" if pins else ""),
        **written["toolchain"],
        **{k: v for k, v in written.items() if isinstance(v, str) and k != "ckb_version"},
    }
    return Manifest(str(_file(path)), tuple(dict.fromkeys(written["archs"])), settings, outcomes)


def read_keys(path: str | os.PathLike[str]) -> schema.Manifest:
    """The same, as it was written, and checked against the schema.

    That of a split package's folder has the instances and files of each arch that is installed.
    """
    written = _read_one(_file(path))
    if written.get("split") and Path(path).is_dir():
        parts = [_read_one(file) for file in sorted(Path(path).glob(_OF_AN_ARCH))]
        written["archs"] = [arch for part in parts for arch in part["archs"]] or written["archs"]
        for part in parts:
            written["instances"] += part["instances"]
            written["skipped"] += part["skipped"]
            written["sha256"] = written.get("sha256", {}) | part.get("sha256", {})
    return written


def _read_one(file: Path) -> schema.Manifest:
    try:
        written = _validate(_parse(_read(file), file), file)
    except MemoryError:
        raise CkbError(f"{file} does not fit in memory. {_REMEDY}") from None
    entries = chain(written["instances"], written["skipped"])
    for (name, arch), uses in Counter((x["name"], x["arch"]) for x in entries).items():
        if uses > 1 or arch not in written["archs"]:
            fault = "is listed twice" if uses > 1 else "is for none of the manifest's archs"
            raise CkbError(f"{file}: {quote(name)} on {quote(arch)} {fault}. Build it again.")
    return written


def _file(path: str | os.PathLike[str]) -> Path:
    return Path(path, _FILE_NAME) if Path(path).is_dir() else Path(path)


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            if stream.peek().startswith(_GZIP_MAGIC):
                return _read_from_package(stream, file)
            return _read_within_limit(stream, os.fstat(stream.fileno()).st_size, file)
    except (gzip.BadGzipFile, EOFError, tarfile.TarError, zlib.error) as error:
        raise CkbError(f"{file} is damaged, or is no .tar.gz: {error}. {_REMEDY}") from None
    except UnicodeError:
        raise CkbError(f"{file} is not a manifest. {_REMEDY}") from None
    except OSError as error:
        raise CkbError(f"can't read {file}: {error.strerror}.") from None


def _read_from_package(stream: IO[bytes], file: Path) -> str:
    with gzip.open(stream) as archive, tarfile.open(fileobj=archive, mode="r|") as package:
        for count, member in enumerate(package):
            if count >= MAX_PACKAGE_FILES or member.offset + member.size > MAX_PACKAGE_BYTES:
                raise CkbError(
                    f"{file} is past a package's limit of {MAX_PACKAGE_FILES:,} files "
                    f"and {MAX_PACKAGE_BYTES // 2**30} GiB. {_REMEDY}"
                )
            path = PurePosixPath(member.name)
            wanted = len(path.parts) == 2 and (path.name == _FILE_NAME or path.match(_OF_AN_ARCH))
            if wanted and member.isfile() and (extracted := package.extractfile(member)):
                content = _read_within_limit(extracted, member.size, file)
                archive.read(_CHUNK_BYTES)  # The manifest is last. After it comes gzip's checksum.
                return content
    raise CkbError(f"{file} has no {_FILE_NAME} in its top folder. {_REMEDY}")


def _read_within_limit(stream: IO[bytes], stated_size: int, file: Path) -> str:
    """A pipe states no size and may never end, so what it gives is checked as it comes."""
    too_large = f"{file}: the manifest is larger than the limit of {MAX_BYTES // 2**30} GiB."
    if stated_size > MAX_BYTES:
        raise CkbError(too_large)
    first = stream.read(_CHUNK_BYTES)
    chunks = chain([first], iter(partial(stream.read, _CHUNK_BYTES), b""))
    texts: list[str] = []
    for count, text in enumerate(codecs.iterdecode(chunks, json.detect_encoding(first))):
        if count * _CHUNK_BYTES >= MAX_BYTES:
            raise CkbError(too_large)
        if "\0" in text:
            raise CkbError(f"{file} is not a manifest. {_REMEDY}")
        if count == 1 and not _may_begin_an_object(texts[0]):
            break  # What was read is enough to name the fault.
        texts.append(text)
    return "".join(texts)


def _may_begin_an_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except json.JSONDecodeError as error:
        # The cut spoils only the last token, and none is half as long as the text.
        return text.lstrip().startswith("{") and error.pos > len(text) // 2
    except (ValueError, RecursionError):
        return False


def _parse(content: str, file: Path) -> object:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise CkbError(f"{file}:{error.lineno}: this is not JSON: {error.msg}. {_REMEDY}") from None
    except (ValueError, RecursionError):
        raise CkbError(f"{file} is not a manifest. {_REMEDY}") from None


def _validate(data: object, file: Path) -> schema.Manifest:
    version = data.get("format_version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise CkbError(f"{file} is not a manifest: it has no format_version. {_REMEDY}")
    if version != FORMAT_VERSION:
        remedy = "Upgrade ckb." if version > FORMAT_VERSION else "Build it again."
        raise CkbError(
            f"{file} has format version {version}, but this ckb reads {FORMAT_VERSION}. {remedy}"
        )
    try:
        return _SCHEMA.validate_python([data])[0]
    except ValidationError as error:
        first = error.errors()[0]
        place = Place(str(file), 0, first["loc"][1:])
        raise CkbError(f"{place}: {first['msg']}. Build it again.") from None


def _built(entry: schema.Built) -> BuildOutcome:
    if not entry["usable"]:
        return _outcome(entry, "unusable")
    size, *others = ([getattr(k, name) for k in entry["kernels"]] for name in Resources._fields)
    return _outcome(entry, "built", Resources(sum(size), *(max(x, default=0) for x in others)))


def _outcome(
    entry: schema.Entry, status: Status, resources: Resources | None = None
) -> BuildOutcome:
    return BuildOutcome(
        instance=entry["name"],
        arch=entry["arch"],
        status=status,
        reason=entry["reason"],
        kind=entry["kind"],
        direction=entry["direction"],
        spatial_dim=entry.get("spatial_dim"),
        data_type=entry.get("data_type", ""),
        brief=entry.get("brief", ""),
        ck_type=entry.get("ck_type", ""),
        resources=resources,
    )
