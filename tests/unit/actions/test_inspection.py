"""The inspector's verdicts. //tests/regression/inspector gives it real code objects."""

import pytest

from ckb_actions.inspect_shard import find_faults
from ckb_actions.schema import Kernel
from tests.support.manifests import kernel

KERNELS = {
    "matrix": Kernel(**kernel()),
    "vector": Kernel(**kernel() | {"mfma_instructions": 0}),
    "empty": Kernel(**kernel() | {"empty": True}),
}


@pytest.mark.parametrize(
    ("launched", "unit", "fault"),
    [
        ({"matrix", "empty"}, "mfma", None),
        ({"vector"}, None, None),
        ({"empty"}, None, "no real kernel: 1 of its 1 are empty"),
        ({"vector", "empty"}, "mfma", "with v_mfma instructions: 1 of its 2 are empty"),
        ({"matrix"}, "wmma", "with v_wmma instructions: 0 of its 1 are empty"),
        ({"matrix", "absent"}, None, "the device pass left out: absent"),
    ],
)
def test_an_instance_needs_one_kernel_that_does_its_work(launched, unit, fault):
    found = list(find_faults({"conv": launched}, KERNELS, unit))

    assert [fault in each for each in found] == ([True] if fault else [])
