"""The actions that call the compiler."""

load(":archs.bzl", "family_of", "processor_of")
load(":memory.bzl", "resources")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("private")

CK_ATTRS = {
    "_ck_headers": attr.label(default = "@ckb_ck//:headers"),
    "_ck_licence": attr.label(default = "@ckb_ck//:LICENSE", allow_single_file = True),
}
CK_INCLUDE_FOLDERS = ["configured", "include", "library/include"]

# The same in every compilation mode: CK's device code doesn't compile without optimisation.
_LANGUAGE = ["-std=c++20", "-fPIC", "-O3", "-DNDEBUG"]
_CK_WARNINGS = ["-Wno-" + name for name in [
    "bit-int-extension",
    "deprecated-declarations",
    "pass-failed",
    "unknown-warning-option",
    "unused-command-line-argument",
]]

# The host pass is the same for every arch, but without one hipcc would look for the machine's GPUs.
_HOST_PASS = ["--offload-arch=gfx90a", "--cuda-host-only"]

# The inspector follows references between sections, from each instance to its kernels.
_SPLIT_SECTIONS = ["-ffunction-sections", "-fdata-sections", "-fno-unique-section-names"]
_ENVIRONMENT = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_HOST_MEMORY_MB = 1024

def hermetic_flags(toolchain):
    """Returns the flags that keep clang to its declared inputs."""
    return [
        "--target=x86_64-unknown-linux-gnu",
        "--no-default-config",
        "-no-canonical-prefixes",
        "--sysroot={}/sysroot".format(toolchain.root),
        "-resource-dir={}/llvm/resource".format(toolchain.root),
    ]

def _flags(ctx, toolchain, deps):
    flags = ctx.actions.args().use_param_file("@%s", use_always = True).set_param_file_format("shell")
    flags.add_all(hermetic_flags(toolchain) + _LANGUAGE)
    flags.add_all(deps.includes, format_each = "-I%s")
    return flags

def _hipcc(ctx, *, source, output, deps, mode, copts, memory_mb, mnemonic, message):
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    ck = ctx.file._ck_licence.dirname
    flags = _flags(ctx, toolchain, deps)
    flags.add_all(["-I{}/{}".format(ck, folder) for folder in CK_INCLUDE_FOLDERS])
    flags.add("-ffile-prefix-map={}/=".format(ck))
    flags.add_all(toolchain.flags + _CK_WARNINGS + copts)
    ctx.actions.run(
        executable = toolchain.hipcc,
        # hipcc doesn't look inside the parameter file, so what it has to see stays outside.
        arguments = [ctx.actions.args().add_all(mode + ["-O3"]), flags, ctx.actions.args().add_all(["-x", "hip", "-c", source, "-o", output])],
        inputs = depset([source], transitive = [toolchain.compile_files, ctx.attr._ck_headers.files, deps.headers]),
        outputs = [output],
        env = _ENVIRONMENT,
        resource_set = resources(memory_mb),
        mnemonic = mnemonic,
        progress_message = message,
        toolchain = TOOLCHAIN_TYPE,
    )
    return output

def compile_device(ctx, shard, arch):
    """Compiles a shard's kernels for one arch.

    Args:
      ctx: A rule context with CK_ATTRS and the toolchain.
      shard: A ShardInfo.
      arch: A target ID.

    Returns:
      The code object.
    """
    macros = family_of(arch).ck_macros
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    if processor_of(arch) not in toolchain.processors:
        fail("this ROCm (HIP {hip}, clang {clang}) is too old for {}. ".format(arch, **toolchain.versions) +
             "Use a newer one, or unset ROCM_PATH and rocm_path to use ckb's own.")
    return _hipcc(
        ctx,
        source = shard.source,
        output = ctx.actions.declare_file(shard.name + ".co"),
        deps = shard.deps,
        mode = ["--offload-arch=" + arch, "--cuda-device-only", "--no-gpu-bundle-output"],
        copts = ["-cuid=" + shard.cuid] + ["-D{}=1".format(macro) for macro in macros] + shard.copts,
        memory_mb = shard.memory_mb,
        mnemonic = "HipDevice",
        message = "Compiling {} for {}".format(shard.subject, arch),
    )

def compile_host(ctx, *, source, output, deps, cuid, copts, subject = "", mnemonic = "HipHost"):
    """Compiles the host side of a source that uses CK, and returns `output`."""
    return _hipcc(
        ctx,
        source = source,
        output = output,
        deps = deps,
        mode = _HOST_PASS,
        copts = ["-cuid=" + cuid] + _SPLIT_SECTIONS + copts,
        memory_mb = _HOST_MEMORY_MB,
        mnemonic = mnemonic,
        message = "Compiling {} for the host".format(subject or source.basename),
    )

def compile_cxx(ctx, *, source, output, deps, copts = [], mnemonic = "CxxCompile"):
    """Compiles plain C++, which may call the HIP runtime.

    Args:
      ctx: A rule context with the toolchain.
      source: The source file.
      output: The object file.
      deps: A HostCodeInfo.
      copts: Further flags.
      mnemonic: The action's mnemonic.

    Returns:
      `output`.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    flags = _flags(ctx, toolchain, deps)
    flags.add_all(["-D__HIP_PLATFORM_AMD__", "-isystem", toolchain.root + "/hip/include"] + copts)
    flags.add_all(["-c", source, "-o", output])
    ctx.actions.run(
        executable = toolchain.llvm["clang++"],
        arguments = [flags],
        inputs = depset([source], transitive = [toolchain.compile_files, deps.headers]),
        outputs = [output],
        resource_set = resources(512),
        mnemonic = mnemonic,
        progress_message = "Compiling " + source.basename,
        toolchain = TOOLCHAIN_TYPE,
    )
    return output
