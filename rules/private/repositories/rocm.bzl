"""The repository that holds the compiler and the sysroot."""

load(":setup.bzl", "install")

visibility("private")

def _rocm_repository_impl(rctx):
    install(rctx, "rocm")
    install(rctx, "sysroot", into = "sysroot")
    rctx.file("toolchain.bzl", "DESCRIPTION = " + rctx.read("toolchain.json", watch = "no"))
    rctx.template("BUILD.bazel", Label(":rocm.BUILD"), executable = False)

rocm_repository = repository_rule(
    implementation = _rocm_repository_impl,
    attrs = {"path": attr.string(doc = "An installed ROCm. By default, the pinned one.")},
)
