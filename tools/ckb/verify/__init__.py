"""Whether a package's kernels compute the right results, by its self-test on the emulator."""

from ckb.verify.package import Entry, Package, open_package
from ckb.verify.self_test import SelfTest, Verdict
from ckb.verify.trials import Trials, verify_package

__all__ = ["Entry", "Package", "SelfTest", "Trials", "Verdict", "open_package", "verify_package"]
