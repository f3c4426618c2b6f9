"""A user's own Bazel project on the installed rules: making it, building it, checking the host."""

from ckb.project.build import build_packages
from ckb.project.doctor import Finding, examine
from ckb.project.folder import Project, is_starter
from ckb.project.installation import clean_cache, pinned_ck

__all__ = [
    "Finding",
    "Project",
    "build_packages",
    "clean_cache",
    "examine",
    "is_starter",
    "pinned_ck",
]
