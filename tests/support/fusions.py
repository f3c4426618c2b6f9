"""A fused operation that ckb lacks, added from outside it."""

import pytest

import ckb
from ckb.model import fused

ADD_HARDSWISH = fused.Fusion(
    "add_hardswish",
    100,
    "AddHardswish",
    "(x + d[0]) * clamp(x + d[0] + 3, 0, 6) / 6",
    auxiliaries=["tensor"],
    overloads=["fp32 fp32 -> fp32", "fp16 fp16 -> fp16"],
    rounds=True,
)


@pytest.fixture
def add_hardswish(monkeypatch):
    monkeypatch.setattr(fused, "_DEFINED", {})
    return ckb.Elementwise.define(ADD_HARDSWISH)
