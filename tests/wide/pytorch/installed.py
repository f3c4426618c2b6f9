"""Tests that test_wheel.py runs on the emulator, with the wheel for model.py's ResNet installed.

It is also for the model `odd`, so its fp32 instances support any 2D shape.
"""

import copy
import pickle

import ckb_kernels
import pytest
import torch
from ckb_kernels.torch import convolution, swap
from model import resnet
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode


class Ops(TorchDispatchMode):
    """The names of the convolution ops that run."""

    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if "conv" in op.name():
            self.names.add(op.name())
        return op(*args, **kwargs or {})


def step(model, input):
    """The output, and the gradient of the input and of each parameter."""
    input = input.detach().requires_grad_()
    output = model(input)
    weights = torch.linspace(-1, 2, output.numel()).view(output.shape)
    return output, *torch.autograd.grad(output, [input, *model.parameters()], weights)


def assert_swaps(model, input):
    swapped = copy.deepcopy(model)
    report = swap(swapped, input)
    assert report.left == {}
    with Ops() as ops:
        actual = step(swapped, input)
    assert ops.names == {
        "ckb::convolution",
        "ckb::convolution_backward_data",
        "ckb::convolution_backward_weight",
    }
    expected = step(model, input)
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)
    torch.testing.assert_close(swapped.state_dict(), model.state_dict())
    return report, actual[0], expected[0]


def test_a_resnet_block_matches_pytorch_forward_and_backward():
    report, _, _ = assert_swaps(*resnet())
    assert report.swapped == ("0", "1.conv1", "1.conv2", "1.downsample.0")
    assert str(report) == "Swapped 4 of 4 convolution layers."


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 0), (1, 2), groups=2), (2, 4, 6, 5)),
        (nn.Conv2d(3, 3, (2, 3), padding="same"), (1, 3, 4, 5)),
        (nn.Conv2d(3, 3, 3, padding=(1, 2), padding_mode="reflect"), (3, 4, 5)),
        (nn.Conv1d(4, 2, 3, 2, 1), (2, 4, 7)),
        (nn.ConvTranspose2d(4, 6, 3, 2, 1, output_padding=1, groups=2), (1, 4, 3, 4)),
        (nn.ConvTranspose1d(2, 3, 2, 2), (2, 5)),
    ],
    ids=str,
)
def test_each_form_of_layer_matches_pytorch(layer, shape):
    assert_swaps(layer, torch.randn(shape, requires_grad=True))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_the_output_is_laid_out_as_pytorchs(layout):
    input = torch.randn(2, 3, 5, 5).contiguous(memory_format=layout)
    _, actual, expected = assert_swaps(nn.Conv2d(3, 4, 3), input)
    assert actual.stride() == expected.stride()


def test_it_reports_the_layers_that_it_leaves():
    class Own(nn.Conv2d): ...

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.plain, self.unused, self.own = nn.Conv2d(2, 2, 1), nn.Conv2d(2, 2, 1), Own(2, 2, 1)
            self.volume, self.mixed = nn.Conv3d(2, 2, 1), nn.Conv2d(2, 2, 1)

        def forward(self, x):
            y = self.volume(self.own(self.plain(x))[..., None])[..., 0]
            with torch.autocast("cpu", torch.bfloat16):
                return self.mixed(y)

    model, input = Model(), torch.randn(1, 2, 3, 3)
    expected = model(input)
    report = swap(model, x=input)
    assert report.swapped == ("plain",)
    assert list(report.left) == ["unused", "own", "volume", "mixed"]
    reasons = ["don't reach it", "Own is a subclass", "no 3D forward instance", "types bf16, bf16"]
    for reason, given in zip(reasons, report.left.values(), strict=True):
        assert reason in given
    assert "\nLeft unused: " in str(report)
    assert all(each.grad is None for each in model.parameters())
    torch.testing.assert_close(model(input), expected)


def test_a_swapped_model_can_be_pickled_and_swapped_again():
    layer, input = nn.Conv2d(2, 2, 1), torch.randn(1, 2, 3, 3)
    swap(layer, input)
    restored = pickle.loads(pickle.dumps(layer))
    assert type(restored) is type(layer) is not nn.Conv2d
    assert swap(restored, input).swapped == ("",)
    assert restored(input[:0]).shape == (0, 2, 3, 3)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_the_op_passes_pytorchs_own_checks(layout):
    """They compare the shape function with the op, and trace it with dynamic shapes."""
    input = torch.randn(2, 3, 5, 4).contiguous(memory_format=layout).requires_grad_()
    weight = torch.randn(4, 3, 3, 2, requires_grad=True)
    arguments = (input, weight, [2, 1], [1, 0], [1, 1], 1)
    assert set(torch.library.opcheck(torch.ops.ckb.convolution, arguments).values()) == {"SUCCESS"}


def test_second_derivatives_match_pytorch():
    input = torch.randn(1, 2, 4, 4, requires_grad=True)
    weight = torch.randn(3, 2, 2, 2, requires_grad=True)

    def second(function):
        loss = function(input, weight, stride=2).square().sum()
        first = torch.autograd.grad(loss, (input, weight), create_graph=True)
        return torch.autograd.grad(sum(each.square().sum() for each in first), (input, weight))

    torch.testing.assert_close(second(convolution), second(torch.conv2d), rtol=1e-4, atol=1e-2)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (torch.ones(2, 2, 1, 1).half(), "They must agree"),
        (torch.ones(2, 3, 1, 1), "With groups = 1"),
        (torch.ones(2, 2, 5, 5), "doesn't fit"),
        (torch.ones(2, 2), "Both need 3, 4 or 5 axes"),
    ],
)
def test_a_wrong_weight(weight, message):
    with pytest.raises(ckb_kernels.ArgumentError, match=message):
        convolution(torch.ones(1, 2, 3, 3), weight)
