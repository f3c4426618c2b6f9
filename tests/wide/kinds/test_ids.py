"""The ID that ckb works out is the one that the compiled op gives."""

import os

import ckb
from ckb.operators import kind_of
from tests.support import emulated
from tests.wide.kinds.test_kinds import ALL, KINDS


def test_each_ops_id_is_its_type_string():
    by_name, ops = {each.name: each for each in ALL}, set()
    for program in os.environ["PROGRAMS"].split():
        for line in emulated.run(None, program, "--list").stdout.splitlines():
            name, *_, type_string = line.split("\t")
            assert ckb.Description(by_name[name]).type_string() == type_string
            ops.add(kind_of(by_name[name]).op)
    assert ops == {kind.op for kind in KINDS}
