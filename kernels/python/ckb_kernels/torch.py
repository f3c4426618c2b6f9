"""ckb's convolutions in PyTorch: a differentiable op, and `swap` to put it in a model."""

from __future__ import annotations

import copy
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn

from ._errors import ArgumentError, UnsupportedError
from ._torch_layers import REPLACEMENTS, convolution

__all__ = ["Report", "convolution", "swap"]


@dataclass(frozen=True)
class Report:
    """The names of the layers that now run ckb's kernels, and why each other one was left."""

    swapped: tuple[str, ...]
    left: dict[str, str]

    def __str__(self) -> str:
        total = len(self.swapped) + len(self.left)
        lines = [f"Left {name or 'the model'}: {reason}" for name, reason in self.left.items()]
        return "\n".join([f"Swapped {len(self.swapped)} of {total} convolution layers.", *lines])


def swap(model: nn.Module, /, *inputs: object, **keywords: object) -> Report:
    """Make a model's convolution layers run ckb's kernels, where the package has them.

    It calls the model once on the example inputs and tries each layer, backward too if the model
    is in training mode. Parameters, buffers, hooks and `state_dict` stay as they are. Afterwards,
    a shape for which the package has no instance raises UnsupportedError.
    """
    layers = {n: x for n, x in model.named_modules() if isinstance(x, nn.modules.conv._ConvNd)}
    left = {
        name: f"{type(layer).__name__} is a subclass, which may compute something else."
        for name, layer in layers.items()
        if type(layer) not in REPLACEMENTS
    }
    reached = set()

    def attempt(name: str, layer: nn.Module, args: Any, kwargs: Any, _: object) -> None:
        reached.add(name)
        try:
            _run_replaced(layer, *args, backward=model.training, **kwargs)
        except (ArgumentError, UnsupportedError) as error:
            left.setdefault(name, str(error))

    with ExitStack() as hooks, torch.random.fork_rng(devices=_gpus_of(model)):
        for name in layers.keys() - left.keys():
            hook = partial(attempt, name)
            hooks.enter_context(layers[name].register_forward_hook(hook, with_kwargs=True))
        # Batch normalisation would learn from the example.
        buffers = {name: each.clone() for name, each in model.named_buffers()}
        torch.func.functional_call(model, buffers, inputs, keywords)

    for name in layers.keys() - reached:
        left.setdefault(name, "the example inputs don't reach it.")
    swapped = tuple(name for name in layers if name not in left)
    for name in swapped:
        layers[name].__class__ = REPLACEMENTS[type(layers[name])]
    return Report(swapped, {name: left[name] for name in layers if name in left})


def _gpus_of(model: nn.Module) -> set[torch.device]:
    return {each.device for each in model.parameters() if each.is_cuda}


def _run_replaced(
    layer: nn.Module, input: torch.Tensor, *args: object, backward: bool, **kwargs: object
) -> None:
    twin: Any = copy.copy(layer)
    twin.__class__ = REPLACEMENTS[type(layer)]
    input = input.detach().requires_grad_(input.requires_grad)
    output = twin.forward(input, *args, **kwargs)
    sources = [each for each in (input, twin.weight) if each.requires_grad]
    if backward and output.requires_grad and sources:
        torch.autograd.grad(output, sources, torch.zeros_like(output))
