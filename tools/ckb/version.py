"""ckb's own version, which manifests and packages record."""

VERSION = "0.1.0"
