"""A library as an archive that other build systems can use."""

load(":compile.bzl", "CK_ATTRS", "CK_INCLUDE_FOLDERS")
load(":link.bzl", "archive", "link")
load(":providers.bzl", "CkbLibraryInfo", "HostCodeInfo")
load(":python.bzl", "ACTION_ATTRS", "action_args", "run_action")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility(["//rules/...", "//tests/..."])

_LIBRARY_ATTRS = ACTION_ATTRS | CK_ATTRS | {
    "library": attr.label(providers = [CkbLibraryInfo], mandatory = True, doc = "A ckb_library."),
}

def _header_args(ctx, more = []):
    library = ctx.attr.library[CkbLibraryInfo]
    api = ctx.attr.library[HostCodeInfo]
    headers = depset([library.config_header] + more, transitive = [api.headers, ctx.attr._ck_headers.files])
    args = action_args(ctx)
    args.add_all("--headers", headers)

    # As for a compiler, the first folder wins, so the library's own ck/config.h is the one shipped.
    args.add("--include", library.config_header.path.removesuffix("/ck/config.h"))
    args.add_all(api.includes, before_each = "--include")
    args.add_all(["{}/{}".format(ctx.file._ck_licence.dirname, name) for name in CK_INCLUDE_FOLDERS], before_each = "--include")
    return args, headers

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
    loader = archive(ctx, ctx.actions.declare_file(ctx.label.name + ".files/libamdhip64.a"), ctx.attr._hip_loader.files)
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
        "share/licenses/composable_kernel/LICENSE": ctx.file._ck_licence,
    }
    args, headers = _header_args(ctx)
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
    attrs = _LIBRARY_ATTRS | {
        "folder": attr.string(doc = "The name of the archive and of its top folder. By default, `name`."),
        "_backports": attr.label(default = "//kernels/runtime:backports"),
        "_hip_loader": attr.label(default = "//kernels/runtime:hip_loader"),
        "_self_test": attr.label(default = "//kernels/runtime:self_test"),
    },
    toolchains = [TOOLCHAIN_TYPE],
)

def _ckb_headers_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    args, headers = _header_args(ctx, ctx.files._hip_headers)
    args.add("--include", ctx.attr._hip_headers.label.workspace_root + "/hip/include")
    args.add("--out", folder.path)
    run_action(ctx, "headers", args, inputs = headers, outputs = [folder], mnemonic = "CkbHeaders")
    return [DefaultInfo(files = depset([folder]))]

ckb_headers = rule(
    implementation = _ckb_headers_impl,
    doc = "A package's include folder and HIP's headers, for cc_library.",
    attrs = _LIBRARY_ATTRS | {"_hip_headers": attr.label(default = "@ckb_rocm//:hip_headers")},
)
