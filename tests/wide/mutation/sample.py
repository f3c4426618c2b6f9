"""The mutants of sample.jsonl, which draw.py writes."""

import json
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path

from ckb.model.arch import parse_arch
from ckb.validate import check_on
from tests.support.samples import SAMPLES, edited

SAMPLE = Path(__file__).with_name("sample.jsonl")


@dataclass(frozen=True)
class Mutant:
    base: str
    arch: str
    edits: tuple[dict, ...] = ()

    @cached_property
    def instance(self):
        instance = reduce(edited, self.edits, SAMPLES[self.base])
        return replace(instance, name=f"{self.base}_{instance.digest}")

    @property
    def family(self):
        return parse_arch(self.arch).family

    @property
    def broken_rules(self):
        return sorted({each.rule for each in check_on(self.instance, self.family)})


def read_sample():
    return [Mutant(**json.loads(line)) for line in SAMPLE.read_text().splitlines()]
