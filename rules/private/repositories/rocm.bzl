"""The repository that holds the compiler and the sysroot."""

load(":setup.bzl", "chosen_path", "install", "run_setup")

visibility("private")

def _link_own(rctx, root):
    rctx.report_progress("Probing the ROCm in {}".format(root))
    run_setup(rctx, "link-rocm", root, rctx.path("."))

    # Actions see a changed file through its link. This is for the probes and the set of links.
    for source in json.decode(rctx.read("sources.json", watch = "no")):
        rctx.watch(source)
    rctx.path("bitcode").realpath.readdir(watch = "yes")

def _rocm_repository_impl(rctx):
    root = chosen_path(rctx, "ROCM_PATH")
    if root:
        _link_own(rctx, root)
    else:
        install(rctx, "rocm")
    install(rctx, "sysroot", into = "sysroot")
    run_setup(rctx, "probe-fast", rctx.path("."))
    facts = [json.decode(rctx.read(name, watch = "no")) for name in ["toolchain.json", "fast.json"]]
    rctx.file("toolchain.bzl", "DESCRIPTION = {}\nFAST = {}\n".format(*facts))
    rctx.template("BUILD.bazel", Label(":rocm.BUILD"), executable = False)

rocm_repository = repository_rule(
    implementation = _rocm_repository_impl,
    attrs = {"path": attr.string(doc = "An installed ROCm. By default, the pinned one.")},
)
