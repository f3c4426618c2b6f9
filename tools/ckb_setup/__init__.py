"""Installs Bazel, the compiler, CK and Python into a user cache.

This runs before anything is installed, so it imports only the standard library. The wrapper and
the repository rules both call it, which lets another Bazel module use ckb without the wrapper.
"""
