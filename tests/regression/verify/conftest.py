import tarfile

import pytest


@pytest.fixture
def unpack(tmp_path):
    def unpack(arch):
        with tarfile.open(f"kernels/ckb-{arch}.tar.gz") as package:
            package.extractall(tmp_path, filter="data")
        return tmp_path / f"ckb-{arch}"

    return unpack
