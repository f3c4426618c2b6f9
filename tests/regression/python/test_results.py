"""Real kernels, called from Python on the emulator, against NumPy."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.regression.python.tensors import ExchangeTensor, GpuTensor, channels_last
from tests.regression.runtime import numpy_convolution
from tests.regression.runtime.numpy_convolution import Problem

IMAGE = Problem(2, 2, 8, 16, (6, 5), (3, 2), (2, 1), (1, 2), (1, 0), (2, 1))
LINE = Problem(2, 2, 16, 16, (9,), (3,), (2,), (1,), (1,), (1,))
RESULTS = {"forward": "output", "backward_data": "input", "backward_weight": "weight"}
BFLOAT, E4M3FN, E4M3FNUZ = 4, 10, 11


def merged(role, grouped):
    """From CK's axes to PyTorch's."""
    if role == "weight":
        return grouped.reshape(-1, *grouped.shape[2:])
    return grouped.swapaxes(0, 1).reshape(grouped.shape[1], -1, *grouped.shape[3:])


def given(problem, direction="forward", dtype=np.float16):
    """Small whole numbers, on which every type is exact, and the result that they must give."""
    rng = np.random.default_rng(0)
    values = {role: rng.integers(-1, 2, shape) * 1.0 for role, shape in problem.shapes.items()}
    role = RESULTS[direction]
    expected = merged(role, getattr(numpy_convolution, direction)(problem, values))
    values[role][...] = np.nan
    assert expected.any()
    return {role: channels_last(merged(role, x), dtype) for role, x in values.items()}, expected


def convolution(package, problem, **more):
    return package.Convolution(
        stride=problem.strides,
        dilation=problem.dilations,
        padding=problem.left_pads,
        right_padding=problem.right_pads,
        groups=problem.groups,
        **more,
    )


@pytest.mark.parametrize("kind", [np.asarray, GpuTensor, ExchangeTensor])
@pytest.mark.parametrize(
    ("library", "direction", "problem", "dtype"),
    [
        ("starter", "forward", IMAGE, np.float16),
        ("data", "backward_data", IMAGE, np.float16),
        ("two_stage", "backward_weight", IMAGE, np.float16),
        ("native", "backward_weight", LINE, np.float32),
    ],
)
def test_each_direction_writes_its_result_in_place(load, library, direction, problem, dtype, kind):
    arrays, expected = given(problem, direction, dtype)
    tensors = {role: kind(each) for role, each in arrays.items()}
    getattr(convolution(load(library), problem), direction)(**tensors)
    result = tensors[RESULTS[direction]]
    np.testing.assert_array_equal(result if kind is np.asarray else result.numpy(), expected)


def test_one_convolution_chooses_anew_for_each_shape(load):
    conv = convolution(load("starter"), IMAGE)
    for channels, algorithm in [(8, "xdl"), (3, "dl"), (8, "xdl")]:
        tensors, expected = given(replace(IMAGE, input_channels=channels))
        assert f"_{algorithm}_" in conv.choose("forward", *tensors.values()).instance
        conv.forward(**tensors)
        np.testing.assert_array_equal(tensors["output"], expected)


def test_a_single_number_serves_every_axis_and_a_byte_offset_counts(load):
    problem = Problem(1, 1, 8, 8, (5, 5), (3, 3), (2, 2), (1, 1), (1, 1), (1, 1))
    arrays, expected = given(problem)
    tensors = [GpuTensor(each, offset=32) for each in arrays.values()]
    load("starter").Convolution(stride=2, padding=np.int64(1)).forward(*tensors)
    np.testing.assert_array_equal(tensors[2].numpy(), expected)


def test_a_workspace_may_be_the_callers(load):
    package = load("two_stage")
    conv = convolution(package, IMAGE)
    tensors, expected = given(IMAGE, "backward_weight")
    size = conv.choose("backward_weight", *tensors.values()).workspace_bytes
    workspace = np.full(size, 0xFF, np.uint8)
    conv.backward_weight(**tensors, workspace=workspace)
    np.testing.assert_array_equal(tensors["weight"], expected)
    assert (workspace != 0xFF).any()
    with pytest.raises(package.ArgumentError, match=f"at least {size} bytes"):
        conv.backward_weight(**tensors, workspace=workspace[:-1])


def bf16(values):
    return GpuTensor(
        (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16), code=BFLOAT
    )


@pytest.mark.parametrize("shape", [(32,), (1, 32, 1, 1), (2, 32, 4, 4)])
def test_a_fused_operation_reads_a_bias_or_a_whole_tensor(load, shape):
    package = load("bias")
    arrays, expected = given(IMAGE)
    added = np.random.default_rng(1).integers(-4, 5, shape)
    added = channels_last(added) if added.ndim > 1 else added
    tensors = [bf16(each) for each in (*arrays.values(), added)]
    fused = package.Fused("add_clamp", floor=-1, ceil=6)
    convolution(package, IMAGE, output=fused).forward(*tensors)
    result = (tensors[2].numpy().astype(np.uint32) << 16).view(np.float32)
    added = added if added.ndim > 1 else added[:, None, None]
    np.testing.assert_array_equal(result, np.clip(expected + added, -1, 6))


def test_an_auxiliary_tensor_in_another_layout_is_refused(load):
    package = load("bias")
    arrays, expected = given(IMAGE)
    conv = convolution(package, IMAGE, output=package.Fused("add_clamp"))
    with pytest.raises(package.UnsupportedError, match=r"auxiliary tensor 0 \(512, 16, 4, 1\)"):
        conv.forward(*map(bf16, arrays.values()), bf16(np.zeros(expected.shape)))


def test_fp8_must_be_in_the_devices_format(load):
    package = load("fp8")
    conv = convolution(package, LINE, output=package.Fused("conv_scale", alpha=0.5, beta=4))
    arrays, expected = given(LINE)
    assert abs(expected).max() <= 16  # Beyond that, four bits don't hold every whole number.
    one, sign = 0x40, 0x80
    codes = [(one * (x != 0) + sign * (x < 0)).astype(np.uint8) for x in arrays.values()]
    tensors = [GpuTensor(each, code=E4M3FNUZ) for each in codes]
    conv.forward(*tensors)
    bits = tensors[2].numpy().astype(int)
    size = np.where(bits & 0x7F, (8 + bits % 8) * 2.0 ** ((bits >> 3) % 16 - 11), 0)
    np.testing.assert_array_equal(np.where(bits & sign, -size, size), 2 * expected)
    with pytest.raises(package.UnsupportedError, match="8-bit floats are the fnuz ones"):
        conv.forward(*(GpuTensor(each, code=E4M3FN) for each in codes))


def test_tf32_runs_only_when_it_is_allowed(load):
    package = load("tf32")
    tensors, expected = given(IMAGE, dtype=np.float32)
    with pytest.raises(package.UnsupportedError, match="tf32 needs allow_tf32"):
        convolution(package, IMAGE).forward(**tensors)
    convolution(package, IMAGE, allow_tf32=True).forward(**tensors)
    np.testing.assert_array_equal(tensors["output"], expected)


def test_the_tensors_that_are_read_may_share_memory(load):
    values = channels_last(np.random.default_rng(0).integers(-1, 2, (16, 8, 1, 1)), np.float16)
    output = np.empty((16, 8, 1, 1), np.float16)
    load("starter").Convolution().forward(values, values[4:12], output)
    matrix = values.squeeze()
    np.testing.assert_array_equal(output.squeeze(), matrix @ matrix[4:12].T)


def test_threads_share_a_convolution_and_its_operands(load):
    conv = convolution(load("data"), IMAGE)
    tensors, expected = given(IMAGE, "backward_data")

    def run(_):
        own = np.empty_like(tensors["input"])
        conv.backward_data(own, tensors["weight"], tensors["output"])
        return own

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(run, range(8)):
            np.testing.assert_array_equal(result, expected)
