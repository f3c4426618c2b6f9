"""Where matrix instructions take and put each element, against the tensor-layouts package."""

import numpy as np
import pytest
from tensor_layouts import atoms_amd

from tests.regression.emulator.assembly import compute, lanes_of

# The package has RDNA 4's layout under RDNA 3's name, and no other for RDNA 3.
CASES = [
    ("gfx908", "CDNA_32x32x4_F32BF16BF16_MFMA", "v_mfma_f32_32x32x4bf16", "bf16"),
    ("gfx908", "CDNA_16x16x8_F32BF16BF16_MFMA", "v_mfma_f32_16x16x8bf16", "bf16"),
    ("gfx90a", "CDNA_32x32x8_F32F16F16_MFMA", "v_mfma_f32_32x32x8f16", "f16"),
    ("gfx90a", "CDNA_16x16x16_F32BF16BF16_1K_MFMA", "v_mfma_f32_16x16x16bf16_1k", "bf16"),
    ("gfx90a", "CDNA_32x32x8_I32I8I8_MFMA", "v_mfma_i32_32x32x8i8", "i8"),
    ("gfx942", "CDNA_32x32x2_F32F32F32_MFMA", "v_mfma_f32_32x32x2_f32", "f32"),
    ("gfx942", "CDNA_16x16x4_F32F32F32_MFMA", "v_mfma_f32_16x16x4_f32", "f32"),
    ("gfx942", "CDNA3_16x16x8_F32XF32XF32_MFMA", "v_mfma_f32_16x16x8_xf32", "f32"),
    ("gfx942", "CDNA3_16x16x32_I32I8I8_MFMA", "v_mfma_i32_16x16x32_i8", "i8"),
    ("gfx950", "CDNA3_32x32x16_F32BF8BF8_MFMA", "v_mfma_f32_32x32x16_bf8_bf8", "bf8"),
    ("gfx950", "CDNA3P_32x32x16_F32F16F16_MFMA", "v_mfma_f32_32x32x16_f16", "f16"),
    ("gfx950", "CDNA3P_16x16x32_F32BF16BF16_MFMA", "v_mfma_f32_16x16x32_bf16", "bf16"),
    ("gfx950", "CDNA3P_32x32x32_I32I8I8_MFMA", "v_mfma_i32_32x32x32_i8", "i8"),
    ("gfx1201", "RDNA3_16x16x16_F32F16F16_WMMA", "v_wmma_f32_16x16x16_f16", "f16"),
    ("gfx1201", "RDNA3_16x16x16_F32BF16BF16_WMMA", "v_wmma_f32_16x16x16_bf16", "bf16"),
    ("gfx1201", "RDNA3_16x16x16_I32I8I8_WMMA", "v_wmma_i32_16x16x16_iu8", "i8"),
]
ENCODE = {
    "f32": lambda x: x.astype(np.float32),
    "f16": lambda x: x.astype(np.float16),
    "bf16": lambda x: (x.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16),
    "bf8": lambda x: (x.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8),
    "i8": lambda x: x.astype(np.int8),
}


def offsets(layout, size, lanes, count):
    """For each lane and value, its column-major place in the matrix."""
    nested = isinstance(layout.shape[1], tuple)
    return np.array(
        [
            [layout(divmod(lane, size), divmod(v, 4) if nested else v) for v in range(count)]
            for lane in range(lanes)
        ]
    )


def span(prefix, first, count):
    return f"{prefix}[{first}:{first + count - 1}]"


@pytest.mark.parametrize(("arch", "name", "mnemonic", "kind"), CASES)
def test_the_product_lands_where_the_layouts_say(arch, name, mnemonic, kind):
    atom, lanes, rng = getattr(atoms_amd, name), lanes_of(arch), np.random.default_rng(0)
    size, _, k = atom.shape_mnk
    elements, results = k * size // lanes, size * size // lanes
    a, b = rng.integers(-4, 5, (2, lanes, elements))
    c = rng.integers(-9, 10, (lanes, results))
    matrices = np.zeros((2, size, lanes // size, elements))
    for matrix, layout, values in zip(
        matrices, (atom.a_layout, atom.b_layout), (a, b), strict=True
    ):
        rows = offsets(layout, size, lanes, elements) % size
        matrix[rows, np.arange(lanes)[:, None] // size, np.arange(elements)] = values
    product = np.einsum("mge,nge->nm", *matrices).ravel()
    expected = c + product[offsets(atom.c_layout, size, lanes, results)]

    result_type = np.int32 if kind == "i8" else np.float32
    parts = [each.view(np.uint32).T for each in (c.astype(result_type), *map(ENCODE[kind], (a, b)))]
    width = len(parts[1])
    # Tuples of registers start at an even one, and gfx908 accumulates only in AGPRs.
    sums = span("a" if lanes == 64 else "v", 2, results)
    inputs = span("v", 2 + results, width), span("v", 2 + results + width, width)
    copied = range(2, 2 + results) if lanes == 64 else ()
    body = (
        *(f"v_accvgpr_write_b32 a{i}, v{i}" for i in copied),
        f"{mnemonic} {sums}, {', '.join(inputs)}, {sums}" + " neg_lo:[1,1,0]" * ("iu8" in mnemonic),
        *(f"v_accvgpr_read_b32 v{i}, a{i}" for i in copied),
    )
    after = compute(arch, "\n".join(body), np.vstack([np.zeros((1, lanes), np.uint32), *parts]))

    np.testing.assert_array_equal(after[1 : 1 + results].view(result_type).T, expected)
