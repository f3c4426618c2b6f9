"""Validation's verdict on mutated instances, against the compiler's and the inspector's."""

from collections import defaultdict

import pytest

from ckb.kinds import KINDS, kind_of
from tests.wide.mutation import compiler
from tests.wide.mutation.sample import read_sample

MUTANTS = read_sample()
GROUPS = defaultdict(list)
for mutant in MUTANTS:
    GROUPS[f"{mutant.base}-{mutant.arch}"].append(mutant)

each_group = pytest.mark.parametrize("group", GROUPS.values(), ids=GROUPS)


def test_the_sample_spans_every_kind():
    assert len({(each.instance.digest, each.arch) for each in MUTANTS}) >= 150
    assert {kind_of(each.instance) for each in MUTANTS} == set(KINDS)


@each_group
def test_what_is_accepted_compiles_to_a_real_kernel(group, tmp_path):
    accepted = [each for each in group if not each.broken_rules]
    compiler.build([each.instance for each in accepted], group[0].arch, tmp_path)
    verdicts = [(each, compiler.verdict(each.instance, each.arch)) for each in accepted]
    assert verdicts
    assert [(each.edits, said) for each, said in verdicts if said.outcome != "real"] == []


@each_group
def test_what_is_rejected(group, tmp_path):
    rejected = [each for each in group if each.broken_rules]
    compiler.parse([each.instance for each in rejected], group[0].arch, tmp_path)
    compiler.build([each.instance for each in rejected], group[0].arch, tmp_path)
    for each in rejected:
        print(each.broken_rules, each.edits, compiler.verdict(each.instance, each.arch))
