"""Shapes on both sides of a limit, found by bisection."""

import random
from dataclasses import replace

from tests.regression.select import samples

_COUNTS = ("groups", "batch", "input_channels", "output_channels")
# Past these, the runtime takes a problem for malformed.
_LARGEST, _MOST_ELEMENTS = 2**31 - 1, 2**56


def edges(instance, is_past, count):
    """Seeded shapes, and pairs that differ by 1 in a size, of which only the second `is_past`."""
    rng = random.Random(instance.name)
    for shape in samples.shapes(instance, count):
        yield shape
        if is_past(shape):
            continue
        size = rng.choice([*_COUNTS, *range(len(shape.image))])
        low = high = getattr(shape, size) if size in _COUNTS else shape.image[size]
        while high <= _LARGEST and not is_past(_resized(shape, size, high)):
            low, high = high, 16 * high
        if high > _LARGEST or _resized(shape, size, high).most_elements > _MOST_ELEMENTS:
            continue
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_past(_resized(shape, size, middle)) else (middle, high)
        yield from (_resized(shape, size, each) for each in (low, high))


def _resized(shape, size, value):
    if size in _COUNTS:
        return replace(shape, **{size: value})
    return replace(shape, image=(*shape.image[:size], value, *shape.image[size + 1 :]))
