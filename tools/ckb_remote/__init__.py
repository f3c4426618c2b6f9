"""Installs and runs BuildBox and BuildGrid. Like ckb_setup, it needs only the standard library."""
