"""`python -m ckb`."""

from ckb.cli import main

main(prog_name="ckb")
