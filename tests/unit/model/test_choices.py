import pytest

from ckb.model import DataType, Direction, Elementwise, GemmSpecialization, Specialization
from ckb.operators.convolution.layout import Layout


@pytest.mark.parametrize(
    ("text", "member"),
    [
        ("FP16", DataType.FP16),
        ("half_t", DataType.FP16),
        ("bfloat16", DataType.BF16),
        ("bwd-weight", Direction.BACKWARD_WEIGHT),
        (" nhwgc ", Layout.NHWGC),
        ("G_K_strided", Layout.G_K),
        ("g_c", Layout.G_C),
        ("gc", Layout.GC),
        ("BiasNormalizeInInferClamp", Elementwise.BIAS_BNORM_CLAMP),
        ("MNKPadding", GemmSpecialization.MNK_PADDING),
        ("Filter1x1Stride1Pad0", Specialization.FILTER_1X1_STRIDE1_PAD0),
    ],
)
def test_takes_any_case_and_the_spellings_of_ck(text, member):
    assert type(member)(text) is member


@pytest.mark.parametrize("value", ["fp64", "", 16, None])
def test_takes_nothing_else(value):
    with pytest.raises(ValueError, match="not a valid DataType"):
        DataType(value)


def test_sizes():
    sizes = {"fp32": 4, "tf32": 4, "int32": 4, "fp16": 2, "bf16": 2, "fp8": 1, "bf8": 1, "int8": 1}

    assert {each: each.bytes for each in DataType} == sizes


@pytest.mark.parametrize(
    ("layout", "facts"),
    [
        (Layout.NWGC, ("input", 1, "NHWGC")),
        (Layout.GKCZYX, ("weight", 3, "GKCYX")),
        (Layout.G_NDHW_K, ("output", 3, "G_NHW_K")),
        (Layout.G_K, (None, 0, "G_K")),
    ],
)
def test_a_layout_knows_its_tensor_and_dimension(layout, facts):
    assert (layout.role, layout.spatial_dim, layout.as_2d) == facts
