"""Facts about target IDs."""

load("@ckb_archs//:table.bzl", "PROCESSORS")

visibility("//rules/...")

def processor_of(arch):
    """Returns a target ID without its features."""
    return arch.partition(":")[0]

def family_of(arch):
    """Looks a target ID up in the arch table.

    Args:
      arch: A target ID, such as "gfx90a:xnack+".

    Returns:
      The facts about its processor.
    """
    if processor_of(arch) not in PROCESSORS:
        fail("unknown arch '{}'. ckb knows {}.".format(arch, ", ".join(PROCESSORS)))
    return struct(**PROCESSORS[processor_of(arch)])
