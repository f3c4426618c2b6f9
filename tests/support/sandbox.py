"""For tests that run ckb as another machine or user would."""

import os

from ckb_setup import conda
from ckb_setup.cache import Component

_PIN = ("bubblewrap",)


def bubblewrap():
    component = Component("bubblewrap", _PIN, lambda folder, _: conda.install(_PIN, folder))
    return component.install() / "bin/bwrap"


def registry_settings():
    """The variables that this machine needs to reach its package registries."""
    words = ("PROXY", "CERT", "INDEX_URL", "CKB_CONDA_CHANNEL", "CKB_REGISTRY")
    return {
        name: text for name, text in os.environ.items() if any(x in name.upper() for x in words)
    }
