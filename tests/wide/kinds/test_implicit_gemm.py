"""Judges what implicit_gemm_check.cpp prints."""

import os
import subprocess


def test_ck_tiles_descriptors_give_the_references_result():
    lines = subprocess.check_output([os.environ["CHECK"]], text=True).splitlines()
    assert len(lines) == 15
    for name, taken, split, wrong in map(str.split, lines):
        assert int(wrong) == 0, name
        assert int(taken) >= 50, name
        assert (int(split) > 0) == name.startswith("backward_weight"), name
