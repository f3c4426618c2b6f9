"""Runs each case of the *_cases.cpp files on the emulator."""

import os
import subprocess

import pytest

from tests.support import emulated

ENVIRONMENT = emulated.environment("gfx942:sramecc+:xnack-")
PROGRAM_OF = {
    name: program
    for program in os.environ["PROGRAMS"].split()
    for name in subprocess.check_output([program], env=ENVIRONMENT, text=True).split()
}


def test_every_program_has_cases():
    assert set(PROGRAM_OF.values()) == set(os.environ["PROGRAMS"].split())


@pytest.mark.parametrize("name", PROGRAM_OF)
def test_case(name):
    subprocess.run([PROGRAM_OF[name], name], env=ENVIRONMENT, check=True)
