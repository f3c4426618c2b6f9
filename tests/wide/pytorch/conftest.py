import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """A fresh environment with PyTorch. CKB_TEST_TORCH_VENV names one to use instead."""
    if not (folder := os.environ.get("CKB_TEST_TORCH_VENV")):
        folder = tmp_path_factory.mktemp("venv")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [f"{folder}/bin/pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "torch==2.13.0", "numpy", "pytest"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{folder}/bin", prepend=os.pathsep)
        yield folder
