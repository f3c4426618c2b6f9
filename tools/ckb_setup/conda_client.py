"""The script that conda.py starts once py-rattler is there to be imported."""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler


async def solve(channel: str, downloads: str, glibc: str, *specs: str) -> None:
    """Solve for the oldest glibc that ckb supports, and print each file with its hash."""
    host = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
        for name, version in (("__glibc", glibc), ("__linux", "4.18"), ("__unix", "0"))
    ]
    gateway = rattler.Gateway(cache_dir=Path(downloads))
    records = await rattler.solve(
        [channel], specs, gateway, platforms=["linux-64", "noarch"], virtual_packages=host
    )
    files = {f"{each.subdir}/{each.file_name}": each.sha256.hex() for each in records}
    print(json.dumps(files), flush=True)


async def install(channel: str, downloads: str, prefix: str, files: str) -> None:
    """Install the files that `solve` printed. Rattler refuses one that has another hash."""
    address = rattler.Channel(channel).base_url
    records = []
    for path, sha256 in json.loads(files).items():
        subdir, file = path.split("/")
        name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        package = rattler.PackageRecord(
            name, version, build, 0, subdir, sha256=bytes.fromhex(sha256)
        )
        records.append(rattler.RepoDataRecord(package, file, address + path, address))
    await rattler.install(records, prefix, cache_dir=Path(downloads), show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run((solve if sys.argv[1] == "solve" else install)(*sys.argv[2:]))
    except Exception as error:  # rattler's errors share no narrower base
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # rattler's threads must not race the interpreter's shutdown
