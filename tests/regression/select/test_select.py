"""Selection from CK's library, judged by CK's real IsSupportedArgument."""

from pathlib import Path

import pytest

from ckb.kinds import kind_of
from ckb.library import read_library
from ckb.model.arch import parse_arch
from ckb.problems import cover, read_problems
from tests.regression.select import samples
from tests.regression.select.agreement import assert_agreement
from tests.regression.select.oracle import Oracle
from tests.support import toolchain

GFX942 = parse_arch("gfx942")


@pytest.fixture(scope="module")
def library():
    return read_library(toolchain.CK_ROOT).instances


@pytest.fixture(scope="module")
def resnet(library):
    problems = read_problems(Path(__file__).with_name("resnet50.txt"))
    return cover(problems, library, [GFX942], per_problem=1)


@pytest.fixture(scope="module")
def sample(library):
    return samples.spanning(library, lambda each: samples.traits(each).items(), seed=0)


@pytest.fixture(scope="module")
def oracle(tmp_path_factory, sample, resnet):
    return Oracle(tmp_path_factory.mktemp("oracle"), dict.fromkeys([*sample, *resnet.instances]))


def test_the_model_agrees_with_ck_on_every_kind(oracle, sample, library):
    tally = assert_agreement(oracle, sample, shapes_each=150)
    assert tally.total() >= 2000
    for kind in set(map(kind_of, library)):
        assert min(tally[kind, True], tally[kind, False]) >= 15, kind


def test_ck_accepts_a_chosen_instance_for_every_layer_of_resnet(oracle, resnet):
    assert len(resnet.outcomes) == 23 * 3
    assert not resnet.uncovered
    assert len(resnet.instances) <= 4
    pairs = [(i, each.problem.shape) for each in resnet.outcomes for i in each.instances]
    assert all(oracle.accepts(pairs, GFX942))
