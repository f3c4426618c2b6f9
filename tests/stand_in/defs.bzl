"""Tests that launch a library's instances under the stand-in."""

load("//tests:defs.bzl", "py_test")

def launch_test(name, libraries, data = [], env = {}, **kwargs):
    """A py_test in which tests.stand_in.libraries knows some libraries.

    Args:
      name: The target's name.
      libraries: The label of each ckb_library, and that of its self-test program.
      data: As for py_test.
      env: As for py_test.
      **kwargs: As for py_test.
    """
    parts = {"tags": ["manual"], "testonly": True}
    native.filegroup(name = name + ".host_ir", srcs = libraries.keys(), output_group = "host_ir", **parts)
    manifests = ["{}.manifest_{}".format(name, number) for number in range(len(libraries))]
    for manifest, library in zip(manifests, libraries.keys()):
        native.filegroup(name = manifest, srcs = [library], output_group = "manifest", **parts)

    files = {
        "HOST_IR": [name + ".host_ir"],
        "MANIFESTS": manifests,
        "SELF_TESTS": libraries.values(),
        "STAND_IN": [Label(":stand_in")],
    }
    py_test(
        name = name,
        data = data + [label for labels in files.values() for label in labels] + [Label(":python")],
        env = env | {key: " ".join(["$(rootpaths {})".format(label) for label in labels]) for key, labels in files.items()},
        hip = True,
        **kwargs
    )
