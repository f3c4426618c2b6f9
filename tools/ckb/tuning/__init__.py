"""Which instances win on real GPUs: measured results, and predictions from them."""
