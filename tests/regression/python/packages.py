"""The Python package, laid out as in a wheel, over each of this folder's libraries."""

import importlib.util
import sys
from pathlib import Path

HERE = Path("tests/regression/python").absolute()


def install(library, folder):
    """Import a copy of the package whose lib/libckb.so is LIBRARY.so."""
    root = Path(folder, f"kernels_{library}")
    (root / "lib").mkdir(parents=True)
    (root / "lib/libckb.so").symlink_to(HERE / f"{library}.so")
    for file in Path("kernels/python/ckb_kernels").absolute().iterdir():
        (root / file.name).symlink_to(file)
    spec = importlib.util.spec_from_file_location(root.name, root / "__init__.py")
    package = sys.modules[root.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package
