"""Runs each case of the *_cases.cpp files under the stand-in."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests import stand_in

CASES = [
    name
    for source in sorted(Path(__file__).parent.glob("*_cases.cpp"))
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
]
assert CASES


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    environment = stand_in.environment(os.environ["STAND_IN"], "gfx942:sramecc+:xnack-")
    subprocess.run([os.environ["CASES"], name], env=environment, check=True)
