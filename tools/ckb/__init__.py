"""Describe, validate and build AMD Composable Kernel convolutions."""
