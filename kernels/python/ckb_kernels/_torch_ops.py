"""The three directions as PyTorch's custom ops. Each one's gradients are the other two."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, NamedTuple, Optional

import torch
from torch import Tensor

from ._convolution import Convolution, Direction
from ._errors import ArgumentError, UnsupportedError

Shape = tuple[int, ...]
# The stride, the padding, the dilation and the groups.
Geometry = tuple[Sequence[int], Sequence[int], Sequence[int], int]

_INPUT, _WEIGHT, _OUTPUT = range(3)
_DIRECTIONS: tuple[Direction, ...] = ("backward_data", "backward_weight", "forward")
"""By the tensor that they write."""
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


class _Plan(NamedTuple):
    convolution: Convolution
    formats: tuple[torch.memory_format, ...]
    workspace_bytes: int


def _format_of(*tensors: Tensor) -> torch.memory_format:
    """As in PyTorch, a result is channels-last if an operand clearly is."""
    last = _CHANNELS_LAST.get(tensors[0].dim(), torch.contiguous_format)
    clearly = any(x.is_contiguous(memory_format=last) and not x.is_contiguous() for x in tensors)
    return last if clearly else torch.contiguous_format


def _empty(shape: Sequence[int], first: Tensor, second: Tensor) -> Tensor:
    wanted = _format_of(first, second)
    return torch.empty(shape, dtype=first.dtype, device=first.device, memory_format=wanted)


@lru_cache(maxsize=4096)
def _plan(
    result: int,
    shapes: tuple[Shape, ...],
    geometry: Geometry,
    dtype: torch.dtype,
    device: torch.device,
    wanted: torch.memory_format,
) -> _Plan:
    """The layouts nearest to the wanted one for which the package has an instance."""
    stride, padding, dilation, groups = geometry
    convolution = Convolution(stride=stride, padding=padding, dilation=dilation, groups=groups)
    first, last = torch.contiguous_format, _CHANNELS_LAST[len(shapes[0])]
    layouts = [(first, first, first), (first, last, first), (last, last, last)]
    refusals = {}
    for formats in layouts if wanted == first else reversed(layouts):
        tensors = [
            torch.empty(shape, dtype=dtype, device=device, memory_format=each)
            for shape, each in zip(shapes, formats)
        ]
        try:
            choice = convolution.choose(_DIRECTIONS[result], *tensors)
        except UnsupportedError as error:
            refusals[formats] = error
        else:
            return _Plan(convolution, formats, choice.workspace_bytes)
    raise refusals[last, last, last]


def _compute(
    result: int, shape: Sequence[int], first: Tensor, second: Tensor, geometry: Geometry
) -> Tensor:
    """Make the tensor at `result` from the other two."""
    if (first.dtype, first.device) != (second.dtype, second.device):
        raise ArgumentError(
            f"one tensor is {first.dtype} on {first.device}, and the other {second.dtype} on "
            f"{second.device}. They must agree."
        )
    if 0 in (*first.shape, *second.shape):
        return _empty(shape, first, second).zero_()
    stride, padding, dilation, groups = geometry
    if len(shape) == 3:
        # `ckb select` takes a line for an image of one row, as MIOpen does.
        flat = (1, *stride), (0, *padding), (1, *dilation), groups
        row = (*shape[:2], 1, shape[2])
        found = _compute(result, row, first.unsqueeze(2), second.unsqueeze(2), flat)
        return found.squeeze(2).contiguous()

    wanted, device = _format_of(first, second), first.device
    shapes = [tuple(first.shape), tuple(second.shape)]
    shapes.insert(result, tuple(shape))
    geometry = tuple(stride), tuple(padding), tuple(dilation), groups
    with torch.cuda.device(device) if first.is_cuda else nullcontext():
        plan = _plan(result, tuple(shapes), geometry, first.dtype, device, wanted)
        formats = list(plan.formats)
        own = formats.pop(result)
        made = torch.empty(shape, dtype=first.dtype, device=device, memory_format=own)
        tensors = [x.detach().contiguous(memory_format=f) for x, f in zip((first, second), formats)]
        tensors.insert(result, made)
        size = plan.workspace_bytes
        getattr(plan.convolution, _DIRECTIONS[result])(
            *tensors,
            workspace=torch.empty(size, dtype=torch.uint8, device=device) if size else None,
            stream=torch.cuda.current_stream().cuda_stream if first.is_cuda else None,
        )
    return made if own == wanted else _empty(shape, first, second).copy_(made)


def _output_shape(input: Tensor, weight: Tensor, geometry: Geometry) -> list[int]:
    stride, padding, dilation, _ = geometry
    dim = input.dim() - 2
    if not 1 <= dim <= 3 or {weight.dim() - 2, len(stride), len(padding), len(dilation)} != {dim}:
        raise ArgumentError(
            f"the input has the shape {tuple(input.shape)} and the weight {tuple(weight.shape)}. "
            "Both need 3, 4 or 5 axes, and all but two of those a stride, a padding and a dilation."
        )
    if min(stride) < 1:
        raise ArgumentError(f"stride is {stride}. Use whole numbers from 1.")
    axes = zip(input.shape[2:], weight.shape[2:], stride, padding, dilation)
    image = [(size + 2 * p - d * (taps - 1) - 1) // s + 1 for size, taps, s, p, d in axes]
    if any(size < 1 for size in image):
        raise ArgumentError(
            f"a filter of {tuple(weight.shape[2:])} with a dilation of {dilation} doesn't fit in "
            f"an image of {tuple(input.shape[2:])} with a padding of {padding}."
        )
    return [input.shape[0], weight.shape[0], *image]


_GEOMETRY = "int[] stride, int[] padding, int[] dilation, int groups"


@torch.library.custom_op(
    "ckb::convolution",
    mutates_args=(),
    schema=f"(Tensor input, Tensor weight, {_GEOMETRY}) -> Tensor",
)
def forward(input: Tensor, weight: Tensor, *geometry: Any) -> Tensor:
    return _compute(_OUTPUT, _output_shape(input, weight, geometry), input, weight, geometry)


@torch.library.custom_op(
    "ckb::convolution_backward_data",
    mutates_args=(),
    schema=f"(Tensor weight, Tensor output, SymInt[] shape, {_GEOMETRY}) -> Tensor",
)
def backward_data(weight: Tensor, output: Tensor, shape: Sequence[int], *geometry: Any) -> Tensor:
    return _compute(_INPUT, shape, weight, output, geometry)


@torch.library.custom_op(
    "ckb::convolution_backward_weight",
    mutates_args=(),
    schema=f"(Tensor input, Tensor output, SymInt[] shape, {_GEOMETRY}) -> Tensor",
)
def backward_weight(input: Tensor, output: Tensor, shape: Sequence[int], *geometry: Any) -> Tensor:
    return _compute(_WEIGHT, shape, input, output, geometry)


def _forward_shape(input: Tensor, weight: Tensor, *geometry: Any) -> Tensor:
    return _empty(_output_shape(input, weight, geometry), input, weight)


def _backward_shape(first: Tensor, second: Tensor, shape: Sequence[int], *_: Any) -> Tensor:
    return _empty(shape, first, second)


def _register_gradients(op: torch.library.CustomOpDef, result: int) -> None:
    """The sum of `output * convolution(input, weight)` is linear in each of the three."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:2])
        ctx.geometry = inputs[-4:]

    def gradients(ctx: Any, gradient: Tensor) -> tuple[Optional[Tensor], ...]:
        tensors = list(ctx.saved_tensors)
        tensors.insert(result, gradient)
        input, weight, output = tensors
        makers = [
            lambda: backward_data(weight, output, input.shape, *ctx.geometry),
            lambda: backward_weight(input, output, weight.shape, *ctx.geometry),
            lambda: forward(input, weight, *ctx.geometry),
        ]
        del makers[result]
        needs = ctx.needs_input_grad
        return tuple(makers[i]() if i < 2 and needs[i] else None for i in range(len(needs)))

    op.register_autograd(gradients, setup_context=save)


forward.register_fake(_forward_shape)
backward_data.register_fake(_backward_shape)
backward_weight.register_fake(_backward_shape)
_register_gradients(forward, _OUTPUT)
_register_gradients(backward_data, _INPUT)
_register_gradients(backward_weight, _WEIGHT)
