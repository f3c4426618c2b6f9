"""What a build produced: manifests, read back and compared."""

from ckb.manifest.diff import Change, Diff, diff_manifests
from ckb.manifest.model import Manifest, Outcome, Resources
from ckb.manifest.reader import read_manifest

__all__ = ["Change", "Diff", "Manifest", "Outcome", "Resources", "diff_manifests", "read_manifest"]
