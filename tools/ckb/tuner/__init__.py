"""Verifies and times a package's instances on a model's problems, through its self-test."""

from ckb.tuner.bench import Attempt, Bench, Candidate
from ckb.tuner.journal import Journal

__all__ = ["Attempt", "Bench", "Candidate", "Journal"]
