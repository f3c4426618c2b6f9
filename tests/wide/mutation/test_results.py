"""Validation's verdict on mutated instances, against what they compute on the emulator."""

import pytest

from ckb.model import Direction
from ckb.operators.convolution.tiling import tiling
from tests.wide.mutation.sample import read_sample
from tests.wide.verdicts import built, verdict

EMULATED = [each for each in read_sample() if each.emulated]
ACCEPTED = [each for each in EMULATED if not each.broken_rules]
REFUSED = [each for each in EMULATED if each.broken_rules]


def name(mutant):
    return mutant.instance.name


def test_there_are_enough_mutants_and_in_every_direction():
    assert len(set(map(name, ACCEPTED))) >= 100
    assert {each.instance.signature.direction for each in ACCEPTED} == set(Direction)


@pytest.mark.parametrize("mutant", ACCEPTED, ids=name)
def test_what_is_accepted_computes_the_right_results(mutant):
    found = verdict(built(mutant.arch), mutant.instance, mutant.arch)
    # Merged groups have one channel each, so wider loads along the channels suit no problem.
    tile = tiling(mutant.instance)
    useless = tile.merged_groups > 1 and tile.b_vector > 1
    assert found.status == ("unexercised" if useless else "passed"), (found.detail, mutant.edits)


@pytest.mark.parametrize("mutant", REFUSED, ids=name)
def test_what_is_refused_for_its_results_is_indeed_wrong(mutant):
    assert verdict(built(mutant.arch), mutant.instance, mutant.arch).status in (
        "wrong",
        "stopped",
    ), mutant.edits
