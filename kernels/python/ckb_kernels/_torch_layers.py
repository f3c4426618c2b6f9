"""PyTorch's convolution layers, with only their computation replaced."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from . import _torch_ops


def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Tensor:
    """As PyTorch's `conv1d`, `conv2d` or `conv3d`, by the op `torch.ops.ckb.convolution`.

    A tensor is copied only if the package has no instance for its layout.
    """
    if input.dim() == weight.dim() - 1:
        return convolution(input[None], weight, bias, stride, padding, dilation, groups)[0]
    dim = weight.dim() - 2
    lists = ([x] * dim if isinstance(x, int) else list(x) for x in (stride, padding, dilation))
    return _add(_torch_ops.forward(_autocast(input), _autocast(weight), *lists, groups), bias)


def _autocast(tensor: Tensor) -> Tensor:
    device = tensor.device.type
    is_on = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    if is_on and tensor.is_floating_point() and tensor.dtype != torch.float64:
        return tensor.to(torch.get_autocast_dtype(device))
    return tensor


def _add(output: Tensor, bias: Tensor | None) -> Tensor:
    if bias is None:
        return output
    return output + _autocast(bias).reshape(-1, *[1] * (output.dim() - 2))


class _Plain(nn.modules.conv._ConvNd):
    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # Two for each axis, from the last. An op's pads are zeros, and the same on both sides.
        sides = self._reversed_padding_repeated_twice
        is_zeros = self.padding_mode == "zeros"
        pads = sides[::2] if is_zeros else [0] * len(self.stride)
        rest = [side - pads[i // 2] for i, side in enumerate(sides)]
        if any(rest):
            input = nn.functional.pad(input, rest, "constant" if is_zeros else self.padding_mode)
        return convolution(input, weight, bias, self.stride, pads[::-1], self.dilation, self.groups)


class _Transposed(nn.modules.conv._ConvTransposeNd):
    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        dim = len(self.stride)
        if input.dim() == dim + 1:
            return self.forward(input[None], output_size and output_size[-dim:])[0]
        stride, padding, dilation = list(self.stride), list(self.padding), list(self.dilation)
        taps = list(self.kernel_size)
        extras = self._output_padding(input, output_size, stride, padding, taps, dim, dilation)
        axes = zip(input.shape[2:], taps, stride, padding, dilation, extras)
        image = [(size - 1) * s - 2 * p + d * (t - 1) + 1 + more for size, t, s, p, d, more in axes]
        shape = [input.shape[0], self.out_channels, *image]
        output = _torch_ops.backward_data(
            _autocast(self.weight), _autocast(input), shape, stride, padding, dilation, self.groups
        )
        return _add(output, self.bias)


# Each has a name in this module, so that a model can be pickled.
class CkbConv1d(_Plain, nn.Conv1d): ...


class CkbConv2d(_Plain, nn.Conv2d): ...


class CkbConv3d(_Plain, nn.Conv3d): ...


class CkbConvTranspose1d(_Transposed, nn.ConvTranspose1d): ...


class CkbConvTranspose2d(_Transposed, nn.ConvTranspose2d): ...


class CkbConvTranspose3d(_Transposed, nn.ConvTranspose3d): ...


REPLACEMENTS: dict[type, type[nn.Module]] = {
    original: each
    for each in (*_Plain.__subclasses__(), *_Transposed.__subclasses__())
    for original in (each, each.__bases__[1])
}
