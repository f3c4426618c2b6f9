"""Real GEMMs, called from Python on the emulator, against NumPy."""

import numpy as np
import pytest


def matrices(majors, m=24, n=40, k=72, batch=()):
    rng = np.random.default_rng(0)

    def matrix(major, rows, columns):
        shape = (rows, columns) if major == "r" else (columns, rows)
        values = rng.integers(-2, 3, (*batch, *shape)).astype(np.float16)
        return values if major == "r" else values.swapaxes(-1, -2)

    return [*map(matrix, majors, (m, k, m), (k, n, n))]


@pytest.mark.parametrize(
    ("majors", "sizes", "instance"),
    [
        ("rcr", {}, "rcr_xdl"),
        ("crr", {"batch": (3,)}, "crr_tile"),
        ("rrr", {"batch": (3,)}, "batched_rrr_batched"),
        ("ccr", {"m": 1}, "rcr_xdl"),
    ],
)
def test_the_strides_choose_the_instance(load, majors, sizes, instance):
    gemm, (a, b, c) = load("gemm").Gemm(), matrices(majors, **sizes)

    gemm(a, b, c)

    np.testing.assert_array_equal(c, a @ b)
    assert gemm.choose(a, b, c).instance == instance


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda a, b, c: (a, b.T, c), "ArgumentError", r"shapes \(24, 72\), \(40, 72\) and"),
        (lambda a, b, c: (a[0], b, c), "ArgumentError", r"must be \(M, K\)"),
        (lambda a, b, c: (a[::2], b, c[:12]), "UnsupportedError", "a has the strides .* no gaps"),
        (lambda a, b, c: (a, b, c.astype("f")), "UnsupportedError", "C row-major fp32. It has:"),
        (lambda *_: matrices("rcr", k=33), "UnsupportedError", "none supports G=1 M=24 N=40 K=33"),
    ],
)
def test_what_it_cannot_multiply_is_named(load, change, error, message):
    package = load("gemm")
    with pytest.raises(getattr(package, error), match=message):
        package.Gemm()(*change(*matrices("rcr")))
