"""The repository that holds Composable Kernel's source."""

load("//rules/private:ck_config.bzl", "config_header")
load(":setup.bzl", "install")

visibility("private")

_REQUIRED = ["CMakeLists.txt", "LICENSE", "include", "library"]
_OPTIONAL = ["client_example", "cmake", "experimental"]

def _link_tree(rctx, path):
    root = rctx.workspace_root.get_child(path)
    for name in _REQUIRED + ["include/ck/ck.hpp"]:
        if not root.get_child(name).exists:
            fail("{} is not a Composable Kernel source tree: it has no {}.".format(root, name))
    for name in _REQUIRED + _OPTIONAL:
        if root.get_child(name).exists:
            rctx.symlink(root.get_child(name), name)

def _ck_repository_impl(rctx):
    path = rctx.attr.path or rctx.getenv("CKB_CK_ROOT")
    if path:
        _link_tree(rctx, path)
    else:
        install(rctx, "ck")
    version = rctx.read(rctx.path("CMakeLists.txt").realpath).partition("set(version ")[2].partition(")")[0]
    major, minor, patch = version.split(".")
    rctx.template("configured/ck/version.h", rctx.path("include/ck/version.h.in").realpath, {
        "@CMAKE_PROJECT_VERSION@": version,
        "@CMAKE_PROJECT_VERSION_MAJOR@": major,
        "@CMAKE_PROJECT_VERSION_MINOR@": minor,
        "@CMAKE_PROJECT_VERSION_PATCH@": patch,
        "@COMMIT_ID@": "unknown",
    }, executable = False)
    rctx.file("configured/ck/config.h", config_header(), executable = False)
    pins = [] if path else rctx.read(rctx.path(".component").realpath).splitlines()
    rctx.file("origin.json", json.encode({"pins": pins, "version": version}), executable = False)
    rctx.template("BUILD.bazel", Label(":ck.BUILD"), executable = False)

ck_repository = repository_rule(
    implementation = _ck_repository_impl,
    attrs = {"path": attr.string(doc = "A CK source tree. By default, the pinned one.")},
)
