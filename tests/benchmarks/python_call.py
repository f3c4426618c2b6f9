"""The CPU time that a call from Python takes over one from C++. No kernel runs."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import emulated


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", help="an interpreter with NumPy and PyTorch, to time both")
    python = parser.parse_args().python
    os.chdir(Path(__file__).parents[2])  # The runfiles.
    with tempfile.TemporaryDirectory() as site:
        package = shutil.copytree("kernels/python/ckb_kernels", Path(site, "ckb_kernels"))
        (package / "lib").mkdir()
        shutil.copy("tests/benchmarks/cpp_call.so", package / "lib/libckb.so")
        path = os.pathsep.join([site] if python else [site, *sys.path])
        print("Microseconds of CPU time a call: medians of alternating rounds", flush=True)
        subprocess.run(
            [python or sys.executable, "-B", "tests/benchmarks/timed_calls.py"],
            env=emulated.environment("gfx942") | {"PYTHONPATH": path},
            check=True,
        )


if __name__ == "__main__":
    main()
