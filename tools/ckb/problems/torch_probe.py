"""Lists a PyTorch model's convolutions as MIOpenDriver commands.

    python torch_probe.py MODEL.py FUNCTION OUT

It runs on the user's Python, which has PyTorch but perhaps not ckb.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

try:
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
except ModuleNotFoundError as error:
    sys.exit(f"{sys.executable}: {error}. Activate the environment in which the model runs.")

_COMMANDS = {torch.float32: "conv", torch.float16: "convfp16", torch.bfloat16: "convbfp16"}
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_FORWARD, _DATA, _WEIGHT = 1, 2, 4


class _Recorder(TorchDispatchMode):
    """Sees every convolution, of a layer or a function, after autocast and padding."""

    def __init__(self, training: bool) -> None:
        super().__init__()
        self.training = training
        self.commands: dict[str, None] = {}

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        # In inference mode, conv2d and the like arrive whole.
        with self:
            result = op.decompose(*args, **kwargs or {})
        if result is NotImplemented:
            result = op(*args, **kwargs or {})
            if op.overloadpacket in (torch.ops.aten.convolution, torch.ops.aten._convolution):
                self._record(result, *args[:9])
        return result

    def _record(self, output: Any, input: Any, weight: Any, _: Any, *settings: Any) -> None:
        stride, padding, dilation, transposed, _, groups = settings
        if not output.numel():
            return
        if input.dtype not in _COMMANDS:
            sys.exit(f"A convolution is in {input.dtype}. Use float32, float16 or bfloat16.")
        # A transposed layer's forward pass is a plain one's backward data, and the reverse.
        ahead, back = (_DATA, _FORWARD) if transposed else (_FORWARD, _DATA)
        backward = back * input.requires_grad | _WEIGHT * weight.requires_grad
        backward *= self.training and torch.is_grad_enabled()
        image = output if transposed else input
        flags = {"batchsize": len(image), "in_channels": image.shape[1]}
        flags |= {"out_channels": len(weight), "group_count": groups}
        flags |= {"forw": ahead | backward, "spatial_dim": max(image.dim() - 2, 2)}
        lists = {"in": image.shape[2:], "fil": weight.shape[2:], "conv_stride": stride}
        for name, values in (lists | {"pad": padding, "dilation": dilation}).items():
            every = list(values) * (image.dim() - 2) if len(values) == 1 else list(values)
            # MIOpen takes a line for an image of one row.
            row = [0 if name == "pad" else 1] if image.dim() == 3 else []
            flags |= {f"{name}_{axis}": x for axis, x in zip("whd", reversed(row + every))}
        words = [f"--{name} {value}" for name, value in flags.items()]
        if _is_channels_last(input) or _is_channels_last(weight):
            layout = "NHWC" if image.dim() == 4 else "NDHWC"
            words += [f"--{role}_layout {layout}" for role in ("in", "fil", "out")]
        self.commands[" ".join(["MIOpenDriver", _COMMANDS[input.dtype], *words])] = None


def _is_channels_last(tensor: Any) -> bool:
    last = _CHANNELS_LAST.get(tensor.dim(), torch.contiguous_format)
    return bool(tensor.is_contiguous(memory_format=last) and not tensor.is_contiguous())


def _example(file: Path, function: str) -> tuple[Any, Any]:
    # As if the file were run, but for its `if __name__ == "__main__"`.
    sys.path[0], sys.argv = str(file.resolve().parent), [str(file)]
    spec = importlib.util.spec_from_file_location("__model__", file)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(getattr(module, function, None)):
        sys.exit(f"{file} has no function {function}.")
    found = getattr(module, function)()
    if not (isinstance(found, tuple) and len(found) == 2 and isinstance(found[0], torch.nn.Module)):
        sys.exit(f"{function}() must return a torch.nn.Module and its example inputs.")
    return found[0], found[1]


def main(file: str, function: str, out: str) -> None:
    """The inputs are a tuple of arguments, a mapping of keywords, or the one argument."""
    model, inputs = _example(Path(file), function)
    keywords = inputs if isinstance(inputs, Mapping) else {}
    arguments = () if keywords else inputs if isinstance(inputs, tuple) else (inputs,)
    with _Recorder(model.training) as recorder:
        model(*arguments, **keywords)
    if not recorder.commands:
        sys.exit("The model runs no convolution on these inputs.")
    Path(out).write_text("".join(f"{each}\n" for each in recorder.commands))


if __name__ == "__main__":
    main(*sys.argv[1:])
