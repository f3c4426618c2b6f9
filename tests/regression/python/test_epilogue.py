"""The manual's own epilogue, called by name, against Python's arithmetic."""

import math

import numpy as np
import pytest

from tests.regression.python.test_results import IMAGE, convolution, given


def test_bias_and_gelu(load):
    package, (tensors, sums) = load("epilogue"), given(IMAGE)
    bias = np.linspace(-2, 2, sums.shape[1]).astype(np.float16)

    fused = package.Fused("bias_gelu", alpha=0.25)
    convolution(package, IMAGE, output=fused).forward(*tensors.values(), bias)

    x = 0.25 * sums + bias[:, None, None]
    expected = x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2
    np.testing.assert_allclose(tensors["output"], expected, rtol=1e-3, atol=1e-4)


def test_a_misspelled_name_is_answered_with_it(load):
    package = load("epilogue")
    with pytest.raises(package.ArgumentError, match=r"no fused operation 'bias_glu'.*, bias_gelu"):
        package.Convolution(output=package.Fused("bias_glu"))
