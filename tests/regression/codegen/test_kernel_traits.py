"""What the comparison of the pipelines reads from machine code, against what the compiler says."""

import re
from dataclasses import replace

import pytest

from ckb.model.arch import parse_arch
from tests.benchmarks.kernel_traits import Traits, changes, tally, traits
from tests.support import toolchain

# The store is outside the loop, and the loads inside.
_KERNEL = """
__attribute__((global, amdgpu_flat_work_group_size(256, 256))) void k{0}(float* p, int n) {{
  __attribute__((shared)) volatile float lds[{1}];
  asm volatile("" ::: "v{0}");
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < n; ++i) sum += ((volatile float*)p)[i] * lds[i];
  p[0] = sum;
}}
"""
_SIZES = {20: 4, 127: 4, 128: 4, 200: 4, 21: 5000, 22: 9000}


@pytest.mark.parametrize("arch", ["gfx908", "gfx942", "gfx1030", "gfx1201"])
def test_occupancy_and_the_main_loop(tmp_path, arch):
    source, code = tmp_path / "kernels.cpp", tmp_path / "kernels.co"
    source.write_text("".join(_KERNEL.format(*each) for each in _SIZES.items()))
    alone = ("--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-c")
    remarks = "-Rpass-analysis=kernel-resource-usage"
    said = toolchain.hipcc(*alone, remarks, source, "-o", code, arch=arch).stderr
    expected = re.findall(r"Name: (\w+).*?Occupancy \[waves/SIMD\]: (\d+)", said, re.DOTALL)

    found = traits(code, parse_arch(arch))

    assert {name: str(each.waves) for name, each in found.items()} == dict(expected)
    assert len(found) == len(_SIZES)
    for each in found.values():
        assert each.main_loop.total() == 2
        assert not any("store" in opcode for opcode in each.main_loop)
        assert changes(replace(each, waves=99, main_loop={}), each) == {
            "lost_occupancy",
            "changed_main_loop",
        }


def test_a_tally_counts_each_way_in_which_a_kernel_changed():
    plain = Traits(waves=4, vgpr_spills=0, sgpr_spills=2, main_loop={"ds_read_b64": 2})
    after = {
        "same": plain,
        "better": replace(plain, waves=5, sgpr_spills=0),
        "worse": replace(plain, waves=3, vgpr_spills=1, sgpr_spills=3),
        "merged": replace(plain, waves=3, main_loop={"ds_read2_b64": 1}),
    }

    assert tally(dict.fromkeys(after, plain), after) == {
        "kernels": 4,
        "gained_occupancy": 1,
        "lost_occupancy": 2,
        "gained_vgpr_spills": 1,
        "gained_sgpr_spills": 1,
        "changed_main_loop": 1,
    }
