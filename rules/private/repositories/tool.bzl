"""A repository that holds one component of the user cache."""

load(":setup.bzl", "install")

visibility("private")

def _tool_repository_impl(rctx):
    install(rctx, rctx.attr.component)
    rctx.template("BUILD.bazel", Label(":{}.BUILD".format(rctx.attr.component)), executable = False)

tool_repository = repository_rule(
    implementation = _tool_repository_impl,
    attrs = {"component": attr.string(mandatory = True, doc = "Its name in ckb_setup.")},
)
