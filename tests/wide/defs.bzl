"""The test of a drawn sample."""

load("//tests:defs.bzl", "py_test")

def batches_test(name, archs, data = [], **kwargs):
    """A py_test in which tests.wide.verdicts can run the self-tests of this package's libraries.

    Args:
      name: The target's name.
      archs: The archs of the sample.
      data: As for py_test.
      **kwargs: As for py_test.
    """
    programs = [":{}.self_test".format(arch) for arch in archs]
    py_test(
        name = name,
        size = "enormous",
        data = data + programs + ["//tests/wide:support"],
        emulator = True,
        env = {
            "SELF_TESTS": " ".join(["$(rootpath {})".format(each) for each in programs]),
        },
        hip = True,
        tags = ["manual"],
        **kwargs
    )
