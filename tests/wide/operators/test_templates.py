"""One instance of each of CK's other op templates compiles to a real kernel."""

import json
from pathlib import Path


def test_each_has_a_kernel_with_the_matrix_instructions_of_its_name():
    manifests = Path("tests/wide/operators").glob("gfx*/manifest.json")
    built = [each for file in manifests for each in json.loads(file.read_text())["instances"]]
    ops = {each["ck_type"].partition("<")[0].lower(): each["kernels"] for each in built}

    assert len(ops) == len(built) > 70
    for op, kernels in ops.items():
        real = [each for each in kernels if not each["empty"]]
        assert real, op
        assert any(each["mfma_instructions"] for each in real) == ("xdl" in op), op
        assert any(each["wmma_instructions"] for each in real) == ("wmma" in op), op
