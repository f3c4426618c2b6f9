"""Answers of CK's own IsSupportedArgument, which //tests/wide/select asks at length."""

import pytest

from ckb.model.arch import parse_arch
from ckb.problems import Shape, refusals
from tests.support.samples import SAMPLES, edited


@pytest.mark.parametrize(
    ("specialization", "channels", "rules"),
    [
        ("default", 8, []),
        ("filter_1x1_stride1_pad0", 8, ["tile"]),
        ("filter_1x1_stride1_pad0", 32, []),
    ],
)
def test_backward_weight_wmma_pads_channels_only_by_default(specialization, channels, rules):
    instance = edited(SAMPLES["bwd_weight_wmma"], {"specialization": specialization})
    window = dict.fromkeys(("filter", "strides", "dilations"), (1, 1, 1)) | {"pads": (0, 0, 0)}
    shape = Shape(
        groups=1, batch=2, input_channels=channels, output_channels=16, image=(4, 4, 4), **window
    )

    assert [each.rule for each in refusals(instance, shape, parse_arch("gfx1100"))] == rules
