from dataclasses import replace

import pytest

from ckb.diagnostics import CkbError
from ckb.model import Specialization, instance_name
from tests.support.samples import SAMPLES, edited

XDL = SAMPLES["fwd_xdl"]


def test_the_digest_is_the_same_in_every_run_and_under_any_name():
    assert replace(XDL, name="other").digest == XDL.digest == "352ad0a0c6"


def test_the_digest_follows_every_part():
    edits = [
        {"signature.data_type": "bf16"},
        {"algorithm.transfer.b.lds_transfer.lds_padding": False},
        {"specialization": "odd_c"},
    ]
    instances = [*SAMPLES.values(), *(edited(XDL, each) for each in edits)]

    assert len({each.digest for each in instances}) == len(instances)


def test_a_copy_does_not_inherit_a_cached_hash():
    changes = {"num_groups_to_merge": 2}
    hash(XDL.algorithm)

    copy = XDL.algorithm.model_copy(update=changes)

    assert hash(copy) == hash(edited(XDL, {"algorithm.num_groups_to_merge": 2}).algorithm)


def test_names_leave_out_the_default_specialization():
    assert instance_name("s", "a", Specialization.DEFAULT) == "s_a"
    assert instance_name("s", "a", Specialization.ODD_C) == "s_a_odd_c"


@pytest.mark.parametrize("name", ["", "Upper", "a-b", "a b", "a\n", "é"])
def test_a_name_must_suit_labels_and_symbols(name):
    with pytest.raises(CkbError, match="may hold only"):
        replace(XDL, name=name)


def test_an_unknown_specialization_lists_the_known_ones():
    with pytest.raises(CkbError, match=r"'5x5'. Use one of default, filter_1x1_pad0"):
        replace(XDL, specialization="5x5")
