"""Every kind, data type and dimension builds to a real kernel, and launches it."""

import pytest

from ckb.kinds import KINDS
from ckb.model import DataType
from tests.stand_in.libraries import BUILT, check_launches


def covered(*keys):
    real = (b.entry for b in BUILT if not all(kernel["empty"] for kernel in b.entry["kernels"]))
    return {tuple(entry[key] for key in keys) for entry in real}


def test_the_manifests_cover_every_kind():
    assert covered("direction", "kind") == {(kind.direction, kind.name) for kind in KINDS}


def test_the_manifests_cover_every_data_type():
    # Nothing multiplies int32: it only accumulates.
    assert covered("data_type") == {(each,) for each in DataType if each is not DataType.INT32}


def test_the_manifests_cover_every_dimension():
    assert covered("spatial_dim") == {(1,), (2,), (3,)}


@pytest.mark.parametrize("built", BUILT, ids=str)
def test_launches_agree_with_the_code_object(built):
    check_launches(built)
