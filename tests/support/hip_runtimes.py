"""Real HIP runtimes other than the toolchain's, for wide tests."""

from tests.support import debian_packages

_PACKAGES = {
    6: ("forky", "libamdhip64-6"),
    7: ("experimental", "libamdhip64-7", "libamd-comgr3"),
}


def system_with(major):
    """The root of a Debian tree whose only HIP is libamdhip64.so.MAJOR."""
    return debian_packages.unpacked(f"hip-{major}", *_PACKAGES[major])
