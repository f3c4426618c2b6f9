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
from typing import IO, Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ckb.catalog.problems import Place, quote
from ckb.errors import CkbError
from ckb.manifest.model import Manifest, Outcome, Resources, Status

FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30
MAX_PACKAGE_BYTES = 64 * 2**30
MAX_PACKAGE_FILES = 50_000

_FILE_NAME = "manifest.json"
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**20
_REMEDY = f"Give a package's .tar.gz, or the {_FILE_NAME} of a library."

_Number = Annotated[int, Field(ge=0, lt=2**40)]


class _Record(BaseModel):
    """Unknown keys are ignored, so that a format version can gain some."""

    model_config = ConfigDict(strict=True)


class _Kernel(_Record):
    size_bytes: _Number
    vgprs: _Number
    agprs: _Number
    sgprs: _Number
    vgpr_spills: _Number
    sgpr_spills: _Number
    lds_bytes: _Number
    scratch_bytes: _Number


class _Skipped(_Record):
    name: str
    arch: str
    kind: str
    direction: str
    reason: str
    spatial_dim: _Number | None = None
    data_type: str = ""
    brief: str = ""
    ck_type: str = ""


class _Built(_Skipped):
    usable: bool
    kernels: list[_Kernel]


class _Ck(_Record):
    version: str
    pins: list[str] | None = None


class _Manifest(_Record):
    ckb_version: str
    ck: _Ck
    toolchain: dict[str, str]
    policy: str
    archs: Annotated[list[str], Field(min_length=1)]
    instances: list[_Built]
    skipped: list[_Skipped]


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """Read a manifest.json, a package's .tar.gz, or a folder that holds a manifest.json."""
    file = Path(path, _FILE_NAME) if Path(path).is_dir() else Path(path)
    try:
        written = _validate(_parse(_read(file), file), file)
    except MemoryError:
        raise CkbError(f"{file} does not fit in memory. {_REMEDY}") from None
    outcomes = (*map(_built, written.instances), *(_outcome(x, "skipped") for x in written.skipped))
    for (name, arch), uses in Counter((x.instance, x.arch) for x in outcomes).items():
        if uses > 1 or arch not in written.archs:
            fault = "is listed twice" if uses > 1 else "is for none of the manifest's archs"
            raise CkbError(f"{file}: {quote(name)} on {quote(arch)} {fault}. Build it again.")
    origin = f" ({written.ck.pins[0]})" if written.ck.pins else ""
    settings = {
        "ckb": written.ckb_version,
        "CK": written.ck.version + origin,
        **written.toolchain,
        "policy": written.policy,
    }
    return Manifest(str(file), tuple(dict.fromkeys(written.archs)), settings, outcomes)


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
            wanted = member.isfile() and PurePosixPath(member.name).parts[1:] == (_FILE_NAME,)
            if wanted and (extracted := package.extractfile(member)):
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


def _validate(data: object, file: Path) -> _Manifest:
    version = data.get("format_version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise CkbError(f"{file} is not a manifest: it has no format_version. {_REMEDY}")
    if version != FORMAT_VERSION:
        remedy = "Upgrade ckb." if version > FORMAT_VERSION else "Build it again."
        raise CkbError(
            f"{file} has format version {version}, but this ckb reads {FORMAT_VERSION}. {remedy}"
        )
    try:
        return _Manifest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = Place(str(file), 0, first["loc"])
        raise CkbError(f"{place}: {first['msg']}. Build it again.") from None


def _built(entry: _Built) -> Outcome:
    if not entry.usable:
        return _outcome(entry, "unusable")
    size, *others = ([getattr(k, name) for k in entry.kernels] for name in Resources._fields)
    return _outcome(entry, "built", Resources(sum(size), *(max(x, default=0) for x in others)))


def _outcome(entry: _Skipped, status: Status, resources: Resources | None = None) -> Outcome:
    return Outcome(
        instance=entry.name,
        arch=entry.arch,
        status=status,
        reason=entry.reason,
        kind=entry.kind,
        direction=entry.direction,
        spatial_dim=entry.spatial_dim,
        data_type=entry.data_type,
        brief=entry.brief,
        ck_type=entry.ck_type,
        resources=resources,
    )
