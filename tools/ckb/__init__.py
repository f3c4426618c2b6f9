"""Describe, validate and build AMD Composable Kernel convolutions."""

__version__ = "0.1.0"
