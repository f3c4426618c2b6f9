"""The actions that make archives, shared libraries and programs."""

load(":compile.bzl", "hermetic_flags")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("private")

def archive(ctx, output, objects):
    """Makes a reproducible static library.

    Args:
      ctx: A rule context with the toolchain.
      output: The archive.
      objects: A depset of object files.

    Returns:
      `output`.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    members = ctx.actions.args().use_param_file("@%s", use_always = True).add_all(objects)
    ctx.actions.run(
        executable = toolchain.llvm["llvm-ar"],
        arguments = ["qcsD", output.path, members],
        inputs = depset(transitive = [objects, toolchain.programs]),
        outputs = [output],
        mnemonic = "CkbArchive",
        progress_message = "Archiving %{output}",
        toolchain = TOOLCHAIN_TYPE,
    )
    return output

def link(ctx, output, objects, linkopts = [], inputs = []):
    """Links objects, which must leave no symbol undefined.

    Args:
      ctx: A rule context with the toolchain.
      output: The program or shared library.
      objects: A depset of objects and libraries. Every member of an archive is linked.
      linkopts: Further flags.
      inputs: Files that those flags name.

    Returns:
      `output`.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    args = ctx.actions.args().use_param_file("@%s", use_always = True)
    args.add_all(hermetic_flags(toolchain))
    args.add_all(["--ld-path=" + toolchain.llvm["ld.lld"].path, "--rtlib=libgcc", "--unwindlib=libgcc", "-pthread"])
    args.add_all(["-Wl,--whole-archive"]).add_all(objects).add("-Wl,--no-whole-archive")
    args.add_all(["-Wl,--as-needed,--allow-shlib-undefined,--enable-new-dtags,-z,defs", "-ldl"])
    args.add_all(linkopts + ["-o", output])
    ctx.actions.run(
        executable = toolchain.llvm["clang++"],
        arguments = [args],
        inputs = depset(inputs, transitive = [objects, toolchain.link_files]),
        outputs = [output],
        mnemonic = "CkbLink",
        progress_message = "Linking %{output}",
        toolchain = TOOLCHAIN_TYPE,
    )
    return output
