"""Draws a seeded sample: `python -m tests.wide.mutation.draw SEED` writes sample.jsonl.

The sample is a file so that a mutant stays in it after a rule has been fixed to judge it rightly.
"""

import json
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from random import Random

from pydantic import ValidationError

from ckb.errors import CkbError
from ckb.kinds import from_cpp, kind_of
from ckb.model import Instance
from ckb.model.cpp import CppType
from tests.support.mutations import mutation
from tests.wide.mutation.sample import SAMPLE, Mutant

_EDITS_PER_ACCEPTED = 4
_CANDIDATES_FOR_REJECTED = 300

# How many mutants ckb is to accept and to reject. The kinds that cost most get fewest.
_GROUPS = {
    ("fwd_wmma", "gfx1100"): (7, 8),
    ("fwd_xdl", "gfx942"): (6, 12),
    ("fwd_dl", "gfx1030"): (5, 10),
    ("bwd_weight_xdl", "gfx90a"): (3, 8),
    ("fwd_xdl_v3", "gfx950"): (3, 8),
    ("fwd_xdl", "gfx1201"): (2, 7),
    ("fwd_large_tensor", "gfx908"): (3, 6),
    ("bwd_data_wmma", "gfx1200"): (2, 4),
    ("bwd_weight_wmma", "gfx1100"): (2, 5),
    ("bwd_weight_multi_d", "gfx942"): (2, 4),
    ("bwd_weight_explicit_gemm", "gfx942"): (1, 4),
    ("bwd_weight_xdl_v3", "gfx950"): (1, 3),
    ("bwd_data_xdl", "gfx942"): (1, 4),
    ("bwd_weight_dl", "gfx90a"): (1, 2),
    ("bwd_weight_two_stage", "gfx942"): (1, 2),
    ("fwd_tile", "gfx942"): (1, 4),
    ("bwd_data_tile", "gfx1201"): (1, 2),
    ("bwd_weight_tile", "gfx950"): (1, 3),
    ("fwd_reference", "gfx1030"): (6, 0),
    ("bwd_data_reference", "gfx942"): (3, 0),
    ("bwd_weight_reference", "gfx1201"): (3, 0),
}


def draw(seed):
    for (base, arch), (accepted, rejected) in _GROUPS.items():
        start, key = Mutant(base, arch), f"{seed} {base} {arch}"
        yield from (_accepted(start, Random(f"{key} {number}")) for number in range(accepted))
        yield from _rejected(start, key, rejected)


def _accepted(mutant, random):
    """Several edits make one compile try several rules."""
    while len(mutant.edits) < _EDITS_PER_ACCEPTED:
        if (step := _step(mutant, random)) and not step.broken_rules:
            mutant = step
    return mutant


def _rejected(start, key, count):
    """One edit that breaks just one rule. Each rule gets a turn before any gets a second."""
    random, by_rule = Random(key), defaultdict(dict)
    for _ in range(_CANDIDATES_FOR_REJECTED):
        if (step := _step(start, random)) and len(rules := step.broken_rules) == 1:
            by_rule[rules[0]][step.instance] = step
    turns = {
        (turn, Random(f"{key} {rule}").random()): each
        for rule, found in by_rule.items()
        for turn, each in enumerate(found.values())
    }
    return [turns[place] for place in sorted(turns)[:count]]


def _step(mutant, random):
    """The mutant after one more edit, or None if the compiler could not be shown that edit."""
    step = replace(mutant, edits=(*mutant.edits, mutation(mutant.instance, random)))
    try:
        kind = kind_of(step.instance)
    except ValidationError:
        return None
    cpp = kind.cpp_type(step.instance)
    if cpp != kind.cpp_type(mutant.instance) and (kind.native or _says_all(cpp, step.instance)):
        return step
    return None


def _says_all(cpp, instance):
    try:
        read = Instance("read", *from_cpp(CppType.parse(cpp)))
    except CkbError:
        return False
    return read.digest == instance.digest


if __name__ == "__main__":
    SAMPLE.write_text("".join(f"{json.dumps(asdict(each))}\n" for each in draw(sys.argv[1])))
