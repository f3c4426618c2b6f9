"""The repository that `ckb generate` fills, anew whenever a catalog or the generator changes."""

load(":setup.bzl", "tools_folder")

visibility("//rules/...")

_FILTERS = {
    "dims": "--dim",
    "directions": "--direction",
    "kinds": "--kind",
    "layouts": "--layout",
    "names": "--name",
    "ops": "--op",
    "types": "--type",
}

CATALOG_ATTRS = {
    "archs": attr.string_list(doc = "Target IDs, or lists of them. By default, the usual eight."),
    "dims": attr.int_list(doc = "Keep only these numbers of spatial dimensions."),
    "directions": attr.string_list(doc = "Keep only these directions."),
    "from_ck": attr.bool(doc = "Whether to read CK's own instance library."),
    "kinds": attr.string_list(doc = "Keep only these kinds."),
    "layouts": attr.string_list(doc = "Keep only instances with one of these layouts."),
    "names": attr.string_list(doc = "Keep only instances whose names match one of these globs."),
    "ops": attr.string_list(doc = "Keep only these fused operations."),
    "policy": attr.string(doc = "`default` or `capability`."),
    "preset": attr.string(doc = "Keep only what a consumer uses: `miopen`."),
    "shard_size": attr.int(doc = "The most instances that share a compile. 0 leaves it to ckb."),
    "srcs": attr.label_list(allow_files = True, doc = "YAML catalogs."),
    "types": attr.string_list(doc = "Keep only these data types."),
}

def _options(attrs):
    options = ["--arch=" + arch for arch in attrs.archs]
    for name, flag in _FILTERS.items():
        options += ["{}={}".format(flag, value) for value in getattr(attrs, name)]
    for flag, value in [("--policy", attrs.policy), ("--preset", attrs.preset), ("--shard-size", attrs.shard_size)]:
        if value:
            options.append("{}={}".format(flag, value))
    return options + (["--from-ck"] if attrs.from_ck else [])

def _catalog_repository_impl(rctx):
    python = rctx.path(Label("@ckb_python//:bin/python3"))
    origin = rctx.path(Label("@ckb_ck//:origin.json"))
    tools = tools_folder(rctx)
    sources = [rctx.path(source) for source in rctx.attr.srcs]
    for source in sources:
        rctx.watch(source)
    rctx.watch_tree(tools.get_child("ckb"))
    if not json.decode(rctx.read(origin))["pins"]:
        rctx.watch_tree(origin.dirname.get_child("library").realpath)

    rctx.report_progress("Generating targets")
    result = rctx.execute(
        [python, "-BPs", "-m", "ckb", "generate", "--ck", origin.dirname, "--out", rctx.path(".")] +
        _options(rctx.attr) +
        ["--"] +
        # Errors then name a catalog as the user does.
        [str(source).removeprefix(str(rctx.workspace_root) + "/") for source in sources],
        environment = {"PYTHONHOME": "", "PYTHONPATH": str(tools)},
        working_directory = str(rctx.workspace_root),
    )
    if result.return_code == 1:
        _defer_error(rctx, result.stderr)
    elif result.return_code:
        fail(result.stderr)

def _defer_error(rctx, message):
    # Bazel prints a failed fetch three times, with tracebacks. A failed load is printed once.
    quiet = ", stack_trace = False" if int(native.bazel_version.partition(".")[0] or "9") >= 9 else ""
    rctx.file("BUILD.bazel")
    rctx.file("targets.bzl", "fail({}{})\n".format(repr("\n" + message.strip()), quiet))

catalog_repository = repository_rule(implementation = _catalog_repository_impl, attrs = CATALOG_ATTRS)
