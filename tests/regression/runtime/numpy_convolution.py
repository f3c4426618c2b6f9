"""Grouped convolution by slicing and einsum. Tensors are GNC..., GKC... and GNK...."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Problem:
    groups: int
    batch: int
    input_channels: int
    output_channels: int
    image: tuple
    filter: tuple
    strides: tuple
    dilations: tuple
    left_pads: tuple
    right_pads: tuple

    @classmethod
    def random(cls, rng, dim):
        def draw(low, high, size=dim):
            return rng.integers(low, high, size, endpoint=True)

        taps, dilations, left, right = draw(1, 3), draw(1, 3), draw(0, 3), draw(0, 3)
        image = np.maximum((taps - 1) * dilations + 1 - left - right, 1) + draw(0, 6)
        spatial = (image, taps, draw(1, 3), dilations, left, right)
        return cls(*draw(1, 4, 4), *map(tuple, spatial))

    @property
    def pads(self):
        return [(0, 0)] * 3 + list(zip(self.left_pads, self.right_pads, strict=True))

    @property
    def output_image(self):
        padded = np.add(self.image, self.left_pads) + self.right_pads
        starts = padded - np.multiply(np.subtract(self.filter, 1), self.dilations)
        return tuple(len(range(0, n, step)) for n, step in zip(starts, self.strides, strict=True))

    @property
    def shapes(self):
        return {
            "input": (self.groups, self.batch, self.input_channels, *self.image),
            "weight": (self.groups, self.output_channels, self.input_channels, *self.filter),
            "output": (self.groups, self.batch, self.output_channels, *self.output_image),
        }

    def taps(self):
        """Each filter position, with the part of the padded image that it meets."""
        for tap in np.ndindex(self.filter):
            axes = zip(tap, self.dilations, self.strides, self.output_image, strict=True)
            yield (..., *tap), (..., *(slice(t * d, t * d + n * s, s) for t, d, s, n in axes))


def forward(problem, tensors):
    padded = np.pad(tensors["input"], problem.pads)
    return sum(
        np.einsum("gnc...,gkc->gnk...", padded[window], tensors["weight"][tap])
        for tap, window in problem.taps()
    )


def backward_data(problem, tensors):
    padded = np.pad(np.zeros(problem.shapes["input"]), problem.pads)
    for tap, window in problem.taps():
        padded[window] += np.einsum("gnk...,gkc->gnc...", tensors["output"], tensors["weight"][tap])
    inside = zip(problem.left_pads, problem.image, strict=True)
    return padded[..., *(slice(left, left + size) for left, size in inside)]


def backward_weight(problem, tensors):
    padded = np.pad(tensors["input"], problem.pads)
    weight = np.zeros(problem.shapes["weight"])
    pixels = "xyz"[: len(problem.image)]
    for tap, window in problem.taps():
        weight[tap] = np.einsum(f"gnk{pixels},gnc{pixels}->gkc", tensors["output"], padded[window])
    return weight
