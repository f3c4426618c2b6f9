"""What the package raises."""


class Error(Exception):
    """Any failure that ckb reports."""


class ArgumentError(Error, ValueError):
    """An argument is wrong, whatever the package holds."""


class UnsupportedError(Error):
    """The package has no instance for the request on this GPU."""


class NoDeviceError(Error):
    """There is no AMD GPU, or no HIP runtime."""
