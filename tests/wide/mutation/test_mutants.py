"""Validation's verdict on mutated instances, against the compiler's and the inspector's."""

from collections import Counter, defaultdict

import pytest

from ckb.kinds import KINDS, kind_of
from tests.support.manual import ROOT
from tests.wide.mutation import compiler
from tests.wide.mutation.sample import read_sample

MUTANTS = read_sample()
GROUPS = defaultdict(list)
for mutant in MUTANTS:
    GROUPS[f"{mutant.base}-{mutant.arch}"].append(mutant)

# A kernel may compile in spite of these. docs/kinds.md says why it is of no use.
BEYOND_THE_COMPILER = {
    *("block-size", "wave-tile", "vector-width", "vector-dimension", "specialization", "tf32"),
    *("layout", "dimension", "data-type", "fused-operation", "tile-depth"),
}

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
def test_what_is_rejected_gives_no_real_kernel_unless_its_rule_goes_further(group, tmp_path):
    rejected = [each for each in group if each.broken_rules]
    for step in (compiler.parse, compiler.build):
        step([each.instance for each in rejected], group[0].arch, tmp_path)
    real = [x for x in rejected if compiler.verdict(x.instance, x.arch).outcome == "real"]
    assert [each.edits for each in real if not BEYOND_THE_COMPILER & {*each.broken_rules}] == []


def test_the_manual_has_the_rates():
    """It needs the verdicts of the tests above."""
    tally = Counter(
        (bool(each.broken_rules), compiler.verdict(each.instance, each.arch).outcome)
        for each in MUTANTS
    )
    manual = (ROOT / "docs/kinds.md").read_text("utf-8")
    for label, rejected in (("Accepted", False), ("Rejected", True)):
        counts = (str(tally[rejected, outcome]) for outcome in ("real", "empty", "error"))
        assert f"| {label} | {' | '.join(counts)} |" in manual
