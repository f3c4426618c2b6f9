"""The script that conda.py starts once py-rattler is there to be imported."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(
    channel: str, downloads: str, prefix: str, used_from: str, glibc: str, *specs: str
) -> None:
    """Solve for the oldest glibc that ckb supports, so that every host gets the same builds."""
    host = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in (("__glibc", glibc), ("__linux", "4.18"), ("__unix", "0"))
    ]
    gateway = rattler.Gateway(cache_dir=Path(downloads, "repodata"))
    records = await rattler.solve(
        [channel], specs, gateway, platforms=["linux-64", "noarch"], virtual_packages=host
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=Path(downloads, "packages"),
        alternative_target_prefix=used_from,
        show_progress=False,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:  # rattler's errors share no narrower base
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # rattler's threads must not race the interpreter's shutdown
