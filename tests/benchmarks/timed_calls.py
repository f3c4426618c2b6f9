"""The part of python_call that runs on the emulator, with the package on its path."""

import ctypes
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import ckb_kernels
import numpy as np

CALLS, ROUNDS = 500, 41
SHAPES = [(8, 56, 56, 64), (64, 3, 3, 64), (8, 56, 56, 64)]


def microseconds(action):
    start = time.thread_time()
    action()
    return (time.thread_time() - start) / CALLS * 1e6


def main():
    arrays = [np.empty(shape, np.float16).transpose(0, 3, 1, 2) for shape in SHAPES]
    kinds = {"NumPy": arrays}
    if find_spec("torch"):
        import torch

        kinds["PyTorch"] = [torch.from_numpy(each) for each in arrays]
    conv = ckb_kernels.Convolution(padding=1)
    name = conv.choose("forward", *arrays).instance.encode()
    library = ctypes.CDLL(str(Path(ckb_kernels.__file__).parent / "lib/libckb.so"))

    def from_cpp():
        library.run_from_cpp(name, CALLS)

    for kind, tensors in kinds.items():

        def from_python(x=tensors[0], w=tensors[1], y=tensors[2]):
            for _ in range(CALLS):
                conv.forward(x, w, y)

        rounds = [(microseconds(from_cpp), microseconds(from_python)) for _ in range(ROUNDS)]
        cpp, python = map(median, zip(*rounds, strict=True))
        print(f"{kind:8} C++ {cpp:5.1f}  Python {python:5.1f}  overhead {python - cpp:5.1f}")


if __name__ == "__main__":
    main()
