import re

import pytest

from ckb_setup import lock, locking, pins


@pytest.mark.parametrize("group", locking.CONDA_GROUPS + locking.PYPI_GROUPS, ids=lambda x: x[0])
def test_every_pin_has_a_hash(group):
    hashes = lock.hashes(group)
    assert hashes, "Run `tools/dev lock`."
    assert all(re.fullmatch("[0-9a-f]{64}", each) for each in hashes.values())
    for name, version in (pin.split(" ==") for pin in group if " ==" in pin):
        assert any(f"/{name}-{version}-" in file for file in hashes)


def test_the_lock_holds_no_address():
    assert "://" not in lock.FILE.read_text()


def test_a_dependency_is_among_a_components_pins():
    [openssl] = [sha for file, sha in lock.hashes(pins.PYTHON).items() if "/openssl-" in file]
    assert openssl in lock.with_hashes(pins.PYTHON)
