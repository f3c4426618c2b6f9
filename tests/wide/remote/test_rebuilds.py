"""What an interruption, and the caller's environment, do to a local build."""

import signal

from tests.support.remote import NO_DISK_CACHE, SMALL_PACKAGES, package_digests, wait_for

INTERRUPTED = 8
# Each would break or change a compile that saw it.
COMPILER_VARIABLES = {
    "CCC_OVERRIDE_OPTIONS": "+-O0",
    "HIPCC_COMPILE_FLAGS_APPEND": "-O1",
    "HIPCC_LINK_FLAGS_APPEND": "-lmissing",
    "HIP_PLATFORM": "nvidia",
    "HCC_AMDGPU_TARGET": "gfx906",
    "CXXFLAGS": "-fno-rtti",
    "LDFLAGS": "-lmissing",
    "SOURCE_DATE_EPOCH": "86400",
}
SEARCH_PATHS = (
    *("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"),
    *("HIP_PATH", "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"),
)


def test_an_interrupted_build_resumes(workspace, local_digests):
    build = ("build", NO_DISK_CACHE, *SMALL_PACKAGES)
    outputs = workspace.output_base / "execroot/_main/bazel-out"

    def inspected():
        """The archs whose code object is finished, since its report is there."""
        return {each.parent.name for each in outputs.glob("*/bin/external/*/*/forward_*.json")}

    process = workspace.start(*build, "--jobs=1")
    wait_for(inspected)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == INTERRUPTED
    finished = inspected()

    resumed = workspace.bazel(*build)

    assert resumed.of("CkbPackage")
    assert not [x for x in resumed.of("HipDevice") for arch in finished if arch in x.target]
    assert not resumed.of("HipHost")
    assert package_digests(workspace, *SMALL_PACKAGES) == local_digests


def test_compiler_variables_change_no_output(workspace, local_digests, tmp_path):
    (tmp_path / "vector").write_text("#error This header is not an input.\n")
    variables = COMPILER_VARIABLES | dict.fromkeys(SEARCH_PATHS, str(tmp_path))
    variables |= dict.fromkeys(("CC", "CXX", "HIPCC"), "/bin/false")
    # Repository rules and the server get the variables too.
    workspace.bazel("clean", "--expunge")

    result = workspace.bazel("build", NO_DISK_CACHE, *SMALL_PACKAGES, env=variables)

    assert [action.cache_hit for action in result.of("HipDevice")] == [False, False]
    assert package_digests(workspace, *SMALL_PACKAGES) == local_digests
