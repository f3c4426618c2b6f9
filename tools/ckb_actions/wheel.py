"""Writes a split package's host wheel or a device wheel, whose bytes depend only on its contents.

A device wheel installs into the host wheel's folder, which is how the library finds its archive.
"""

import base64
import csv
import io
import json
import re
import shutil
import stat
import zipfile
from collections.abc import Sequence
from pathlib import Path

from ckb_actions import command_line
from ckb_actions.package import Contents, manifest_text, mode_of, opened, sha256_of
from ckb_actions.templating import render

_PACKAGE = "ckb_kernels"
_LICENCES = "share/licenses/"
# A version in the normal form of PEP 440, which is how a file's name must spell it.
_NUMBER, _LOCAL = r"(0|[1-9]\d*)", r"(0|[1-9]\d*|\d*[a-z][a-z\d]*)"
_VERSION = re.compile(
    rf"{_NUMBER}(\.{_NUMBER})*((a|b|rc){_NUMBER})?(\.post{_NUMBER})?(\.dev{_NUMBER})?"
    rf"(\+{_LOCAL}(\.{_LOCAL})*)?",
    re.ASCII,
)


def write_wheel(out: Path, contents: Contents, processors: Sequence[str]) -> None:
    """The name of `out` says which wheel it is. `contents` have their paths in a .tar.gz."""
    name, version, tag = out.stem.split("-", maxsplit=2)
    info = f"{name}-{version}.dist-info"
    licences = {x.removeprefix(_LICENCES): contents[x] for x in contents if x.startswith(_LICENCES)}
    metadata = render(
        "METADATA",
        name=name.replace("_", "-"),
        version=version,
        is_host=name == _PACKAGE,
        processors=processors,
        licences=sorted(licences),
    )
    members = [
        *(
            (f"{_PACKAGE}/{x}", contents[x])
            for x in sorted(contents)
            if not x.startswith(_LICENCES)
        ),
        *((f"{info}/licenses/{x}", licences[x]) for x in sorted(licences)),
        (f"{info}/METADATA", metadata.encode()),
        (f"{info}/WHEEL", render("WHEEL", tag=tag).encode()),
    ]
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(out, "w") as wheel:
        for path, source in members:
            digest = base64.urlsafe_b64encode(bytes.fromhex(sha256_of(source))).rstrip(b"=")
            rows.writerow([path, f"sha256={digest.decode()}", _add(wheel, path, source)])
        rows.writerow([f"{info}/RECORD", "", ""])
        _add(wheel, f"{info}/RECORD", record.getvalue().encode())


def _add(wheel: zipfile.ZipFile, path: str, source: Path | bytes) -> int:
    member = zipfile.ZipInfo(path)
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = (stat.S_IFREG | mode_of(path.removeprefix(f"{_PACKAGE}/"))) << 16
    with opened(source) as data:
        member.file_size = data.seek(0, io.SEEK_END)
        data.seek(0)
        with wheel.open(member, "w") as target:
            shutil.copyfileobj(data, target)
    return member.file_size


def main() -> None:
    """Write one wheel."""
    parser = command_line.parser(__doc__)
    parser.add_argument("--file", nargs=2, action="append", metavar=("DESTINATION", "SOURCE"))
    parser.add_argument("--manifest", type=Path, help="the host's")
    parser.add_argument("--processor", action="append", required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    if not _VERSION.fullmatch(options.version):
        parser.exit(1, f"wheel_version is {options.version!r}. Write it like 1.2 or 1.2rc1+mine.\n")
    contents: dict[str, Path | bytes] = {path: Path(source) for path, source in options.file}
    if options.manifest:
        installed = {x: contents[x] for x in contents if not x.startswith(_LICENCES)}
        manifest = json.loads(options.manifest.read_bytes())
        contents["manifest.json"] = manifest_text(manifest, installed)
    write_wheel(options.out, contents, options.processor)


if __name__ == "__main__":
    main()
