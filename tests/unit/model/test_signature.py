import pytest
from pydantic import ValidationError

from ckb.operators.convolution.signature import Signature


def signature(data_type="fp16", direction="forward", spatial_dim=2, **tensors):
    layouts = {"input": "NHWGC", "weight": "GKYXC", "output": "NHWGK"}
    stated = {role: {"layout": name} | tensors.get(role, {}) for role, name in layouts.items()}
    return Signature(direction=direction, spatial_dim=spatial_dim, data_type=data_type, **stated)


def test_spellings_of_one_interface_are_equal():
    half = {"data_type": "fp16", "compute_type": "fp16"}
    bias = {"operation": "add_clamp", "auxiliary": [{"layout": "NHWGK", "data_type": "fp16"}]}

    verbose = signature("fp32", input=half, weight=half, output=half | bias)
    short = signature(output={"operation": "add_clamp"})

    assert verbose == short
    assert hash(verbose) == hash(short)


def test_tf32_is_stored_as_fp32_and_only_multiplied_as_tf32():
    as_tf32 = {"compute_type": "tf32"}

    types = [(each.data_type, each.compute_type) for each in signature("tf32").gemm]

    assert types == [("fp32", "tf32"), ("fp32", "tf32"), ("fp32", "fp32")]
    assert signature("fp32", input=as_tf32, weight=as_tf32) == signature("tf32")


@pytest.mark.parametrize(
    ("direction", "roles"),
    [
        ("forward", ["input", "weight", "output"]),
        ("backward_data", ["output", "weight", "input"]),
        ("backward_weight", ["output", "input", "weight"]),
    ],
)
def test_the_direction_casts_the_gemm(direction, roles):
    assert [each.role for each in signature(direction=direction).gemm] == roles


def test_an_operation_brings_its_auxiliary_tensors():
    output = signature(output={"operation": "scaleadd_scaleadd_relu"}).operand("output")

    assert output.auxiliary_layouts == ("NHWGK", "G_K")
    assert output.auxiliary_types == ("fp16", "fp16")


@pytest.mark.parametrize(
    ("changes", "slug", "uses_fp8"),
    [
        ({}, "fwd2d_fp16_nhwgc", False),
        ({"direction": "bwd_data", "data_type": "tf32"}, "bwd_data_2d_tf32_nhwgc", False),
        ({"weight": {"layout": "KYXGC"}}, "fwd2d_fp16_nhwgc_kyxgc", False),
        ({"output": {"data_type": "fp8"}}, "fwd2d_fp16_fp16_fp8_nhwgc", True),
        ({"input": {"compute_type": "bf8"}}, "fwd2d_fp16_as_bf8_fp16_nhwgc", True),
        ({"input": {"operation": "scale"}}, "fwd2d_fp16_nhwgc_input_scale", False),
        (
            {"output": {"operation": "bilinear", "auxiliary": [{"data_type": "fp8"}]}},
            "fwd2d_fp16_nhwgc_bilinear_with_fp8",
            True,
        ),
    ],
)
def test_the_slug_says_what_is_unusual(changes, slug, uses_fp8):
    found = signature(**changes)

    assert (found.slug, found.uses_fp8) == (slug, uses_fp8)


@pytest.mark.parametrize(
    "changes",
    [{"spatial_dim": 4}, {"spatial_dim": True}, {"spatial_dim": "2"}, {"input": {"dtype": "fp16"}}],
)
def test_refuses_what_it_would_have_to_guess(changes):
    with pytest.raises(ValidationError):
        signature(**changes)


def test_is_frozen():
    with pytest.raises(ValidationError, match="frozen"):
        signature().spatial_dim = 3
