"""What a build produced: manifests, read back and compared."""

from ckb.manifest.diff import Change, Diff, diff_manifests
from ckb.manifest.model import BuildOutcome, Manifest, Resources
from ckb.manifest.reader import read_manifest

__all__ = [
    "BuildOutcome",
    "Change",
    "Diff",
    "Manifest",
    "Resources",
    "diff_manifests",
    "read_manifest",
]
