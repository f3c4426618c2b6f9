"""A library as an archive that other build systems can use."""

load(":compile.bzl", "CK_ATTRS")
load(":headers.bzl", "header_args")
load(":link.bzl", "archive", "link")
load(":providers.bzl", "CkbLibraryInfo", "HostCodeInfo")
load(":python.bzl", "ACTION_ATTRS", "run_action")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility(["//rules/...", "//tests/..."])

def _licences(ctx):
    folder = ctx.attr._notices.label.package + "/"
    files = {file.path.rpartition(folder)[2]: file for file in ctx.files._notices}
    files |= {"ckb/LICENSE": ctx.file._licence, "composable_kernel/LICENSE": ctx.file._ck_licence}
    return {"share/licenses/" + name: file for name, file in files.items()}

def _ckb_package_impl(ctx):
    library = ctx.attr.library[CkbLibraryInfo]
    backports = archive(ctx, ctx.actions.declare_file(ctx.label.name + ".files/backports.a"), ctx.attr._backports.files)
    linkopts = [backports.path, "-Wl,--exclude-libs=" + backports.basename, "-s"]
    shared = link(
        ctx,
        ctx.actions.declare_file(ctx.label.name + ".files/libckb.so"),
        depset([library.archive] + ctx.files._hip_loader),
        ["-shared", "-Wl,-soname,libckb.so"] + linkopts,
        [backports],
    )
    loader = library.hip_loader
    self_test = link(
        ctx,
        ctx.actions.declare_file(ctx.label.name + ".files/ckb-self-test"),
        depset(ctx.files._self_test + [shared]),
        ["-Wl,-rpath,$ORIGIN/../lib", loader.path] + linkopts,
        [backports, loader],
    )
    folder = ctx.attr.folder or ctx.label.name
    tarball = ctx.actions.declare_file(folder + ".tar.gz")
    files = {
        "bin/ckb-self-test": self_test,
        "lib/ckb/libamdhip64.a": loader,
        "lib/libckb.a": library.archive,
        "lib/libckb.so": shared,
    } | _licences(ctx) | {"include/ck_tile/ops/" + each.basename: each for each in ctx.files._attention}
    args, headers = header_args(ctx, library.config_header, ctx.attr.library[HostCodeInfo])
    for destination, file in files.items():
        args.add_all("--file", [destination, file])
    args.add("--manifest", library.manifest)
    args.add(folder, format = "--folder=%s")
    args.add("--out", tarball)
    run_action(
        ctx,
        "package",
        args,
        inputs = depset(files.values() + [library.manifest], transitive = [headers]),
        outputs = [tarball],
        mnemonic = "CkbPackage",
        progress_message = "Packing %{output}",
    )
    return [DefaultInfo(files = depset([tarball]))]

ckb_package = rule(
    implementation = _ckb_package_impl,
    doc = "A reproducible .tar.gz with a library, its headers, CMake and pkg-config files and a self-test.",
    attrs = ACTION_ATTRS | CK_ATTRS | {
        "library": attr.label(providers = [CkbLibraryInfo], mandatory = True, doc = "A `ckb_library`, such as `:gfx942`."),
        "_licence": attr.label(default = "//:LICENSE", allow_single_file = True),
        "_notices": attr.label(default = "//kernels/licenses"),
        "folder": attr.string(doc = "The name of the archive and of its top folder. By default, `name`."),
        "_attention": attr.label(default = "@ckb_ck//:attention_headers"),
        "_backports": attr.label(default = "//kernels/runtime:backports"),
        "_hip_loader": attr.label(default = "//kernels/runtime:hip_loader"),
        "_self_test": attr.label(default = "//kernels/runtime:self_test"),
    },
    toolchains = [TOOLCHAIN_TYPE],
)
