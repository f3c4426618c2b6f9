import tarfile
from functools import cache

import pytest


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """Unpacks a package beside the others, and returns its folder."""
    side_by_side = tmp_path_factory.mktemp("packages")

    @cache
    def unpack(name):
        with tarfile.open(f"kernels/ckb-{name}.tar.gz") as package:
            package.extractall(side_by_side, filter="data")
        return side_by_side / f"ckb-{name}"

    return unpack
