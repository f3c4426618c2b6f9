"""The reference's arithmetic, run on the CPU, against an independent convolution in NumPy."""

import os
import subprocess
from dataclasses import astuple, dataclass, replace
from subprocess import PIPE

import numpy as np
import pytest

from ckb.model import Elementwise
from ckb.operators.convolution.layout import Layout
from tests.regression.runtime import numpy_convolution
from tests.regression.runtime.numpy_convolution import Problem

RESULTS = {"forward": "output", "backward_data": "input", "backward_weight": "weight"}
# The order of axes in NumPy, then the layouts. A star stands for the spatial axes.
AXES = {"input": "GNC*", "weight": "GKC*", "output": "GNK*"}
LAYOUTS = {
    "input": ["N*GC", "GN*C", "NGC*", "G_N*_C"],
    "weight": ["GK*C", "GKC*", "K*GC"],
    "output": ["N*GK", "GN*K", "NGK*"],
}
PROBLEMS_EACH = 40

# With the parameters that given() sets.
FUSED = {
    "pass_through": lambda x: x,
    "scale": lambda x: 0.5 * x,
    "scale_add": lambda x, d: 0.5 * x + d,
    "bilinear": lambda x, d: 0.5 * x + 0.25 * d,
    "scaleadd_scaleadd_relu": lambda x, d, bias: np.maximum(0.5 * x + 0.25 * d + bias, 0),
    "clamp": lambda x: np.clip(x, -24, 40),
    "add_clamp": lambda x, d: np.clip(x + d, -24, 40),
    "bias_bnorm_clamp": lambda x, bias, mean, variance, scale, shift: np.clip(
        (x + bias - mean) / np.sqrt(variance + np.float32(1e-4)) * scale + shift, -24, 40
    ),
    "conv_scale": lambda x: x / 2,
    "conv_invscale": lambda x: x * 2,
    "conv_scale_add": lambda x, d: x / 2 + 4 * d,
    "conv_scale_relu": lambda x: np.maximum(x / 2, 0),
    "scale_scale_pass": lambda x: x / 8,
    "scale_scale_relu": lambda x: np.maximum(x / 8, 0),
    "dynamic_unary_op": lambda x: np.maximum(x, 0),
}


@dataclass(frozen=True)
class Operand:
    layout: str
    op: str = "pass_through"
    auxiliaries: tuple = ()


def spell(pattern, role, dim):
    return pattern.replace("*", ("ZYX" if role == "weight" else "DHW")[-dim:])


def unpack(line, layout, role, problem):
    """A tensor in memory order, as an array in NumPy's order. Axes that it lacks broadcast."""
    dim = len(problem.image)
    axes = spell(AXES[role], role, dim)
    stored = spell(layout, role, dim).replace("_", "")
    sizes = dict(zip(axes, problem.shapes[role], strict=True))
    lacking = [axis for axis in axes if axis not in stored]
    shape = [sizes[axis] for axis in stored] + [1] * len(lacking)
    order = [*stored, *lacking]
    return np.array(line.split(), float).reshape(shape).transpose([order.index(a) for a in axes])


@pytest.fixture(scope="module")
def probe():
    command = [os.environ["REFERENCE_PROBE"]]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        yield process


def both_results(probe, direction, problem, operands, data_type, seed):
    dim = len(problem.image)
    words = [direction, dim]
    for role, operand in operands.items():
        words += [spell(operand.layout, role, dim), data_type, operand.op, len(operand.auxiliaries)]
        words += [f"{spell(layout, role, dim)} {data_type}" for layout in operand.auxiliaries]
    words += [*np.hstack(astuple(problem)), seed]
    print(*words, file=probe.stdin, flush=True)

    lines = probe.stdout
    stored = {
        role: [unpack(next(lines), x, role, problem) for x in (each.layout, *each.auxiliaries)]
        for role, each in operands.items()
    }
    sources = {role: FUSED[operand.op](*stored[role]) for role, operand in operands.items()}
    sums = getattr(numpy_convolution, direction)(problem, sources)
    role = RESULTS[direction]
    expected = FUSED[operands[role].op](sums, *stored[role][1:])
    return unpack(next(lines), operands[role].layout, role, problem), expected


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("direction", RESULTS)
def test_random_problems_in_random_layouts(probe, direction, dim):
    nonzero = 0
    for seed in range(PROBLEMS_EACH):
        rng = np.random.default_rng([seed, dim])
        problem = Problem.random(rng, dim)
        operands = {role: Operand(rng.choice(layouts)) for role, layouts in LAYOUTS.items()}
        actual, expected = both_results(probe, direction, problem, operands, "fp64", seed)
        np.testing.assert_allclose(actual, expected, 0, 1e-11, equal_nan=False, err_msg=problem)
        nonzero += expected.any()
    # A few problems meet nothing but padding.
    assert nonzero > 0.8 * PROBLEMS_EACH


PROBLEM = Problem(2, 3, 4, 5, (7, 6), (3, 2), (2, 1), (1, 2), (1, 0), (2, 1))
PLAIN = {role: Operand(layouts[0]) for role, layouts in LAYOUTS.items()}


@pytest.mark.parametrize("direction", RESULTS)
@pytest.mark.parametrize(
    ("data_type", "dtype"),
    [("fp32", np.float32), ("fp16", np.float16), ("int8", np.int8), ("int32", np.int32)],
)
def test_the_result_is_rounded_once_to_its_type(probe, direction, data_type, dtype):
    actual, expected = both_results(probe, direction, PROBLEM, PLAIN, data_type, seed=1)
    assert expected.any()
    np.testing.assert_array_equal(actual, expected.astype(dtype))


@pytest.mark.parametrize(
    ("direction", "fused"),
    [
        ("forward", {"output": Operand("N*GK", "scaleadd_scaleadd_relu", ("NGK*", "G_K"))}),
        ("forward", {r: Operand(AXES[r], "scale_add", (AXES[r],)) for r in ("input", "weight")}),
        ("backward_data", {"input": Operand("N*GC", "bilinear", ("N*GC",))}),
        ("backward_weight", {"weight": Operand("GK*C", "bilinear", ("GK*C",))}),
    ],
)
def test_fused_ops_read_their_auxiliaries(probe, direction, fused):
    actual, expected = both_results(probe, direction, PROBLEM, PLAIN | fused, "fp64", seed=2)
    np.testing.assert_allclose(actual, expected, 0, 1e-11, equal_nan=False)


@pytest.mark.parametrize("op", Elementwise)
def test_every_op_that_a_catalog_can_name_has_its_formula(probe, op):
    # So many channels that some sums pass the clamps' limits.
    problem = replace(PROBLEM, input_channels=64)
    fused = {"output": Operand("N*GK", op, op.auxiliary_layouts(Layout.NHWGK))}
    actual, expected = both_results(probe, "forward", problem, PLAIN | fused, "fp64", seed=3)
    np.testing.assert_allclose(actual, expected, 0, 1e-11, equal_nan=False)
