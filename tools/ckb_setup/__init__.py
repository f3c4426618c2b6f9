"""Installs Bazel, the compiler, CK and Python into a user cache.

This runs before anything is installed, so it imports only the standard library. The wrapper and
the repository rules both call it, which lets another Bazel module use ckb without the wrapper.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("ckb: set-up needs Python 3.11 or newer, and " + sys.executable + " is older.")
