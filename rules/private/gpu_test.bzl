"""A numerical test of one instance on a real GPU."""

load(":archs.bzl", "processor_of")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

# These say where the machine's HIP runtime is, and Bazel would hide them from a test.
_RUNTIME_VARIABLES = ["CKB_HIP_RUNTIME", "CONDA_PREFIX", "LD_LIBRARY_PATH", "PYTHONPATH", "ROCM_PATH", "VIRTUAL_ENV"]

# A worker may have no C++ library of its own.
_CXX_LIBRARIES = ["libgcc_s.so.1", "libstdc++.so.6"]
_SCRIPT = """\
#!/bin/sh
export LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}$PWD/cxx"
exec {self_test} "$@"
"""

def _string_list_flag_impl(_ctx):
    return []

string_list_flag = rule(implementation = _string_list_flag_impl, build_setting = config.string_list(flag = True))

def _instance_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, _SCRIPT.format(self_test = ctx.executable.self_test.short_path), is_executable = True)
    libraries = {"cxx/" + x.basename: x for x in ctx.toolchains[TOOLCHAIN_TYPE].programs.to_list() if x.basename in _CXX_LIBRARIES}
    runfiles = ctx.runfiles([ctx.executable.self_test], symlinks = libraries).merge(ctx.attr.self_test[DefaultInfo].default_runfiles)
    return [
        DefaultInfo(executable = script, runfiles = runfiles),
        RunEnvironmentInfo(inherited_environment = _RUNTIME_VARIABLES),
    ]

_instance_test = rule(
    implementation = _instance_test_impl,
    attrs = {"self_test": attr.label(executable = True, cfg = "target", mandatory = True)},
    test = True,
    toolchains = [TOOLCHAIN_TYPE],
)

def ckb_gpu_test(name, arch, instance, self_test):
    """Declares a test that Bazel skips unless --@ckb//rules:gpus names the arch's processor."""
    processor = processor_of(arch)
    _instance_test(
        name = name,
        args = [instance],
        exec_properties = {"test.gpu": processor},
        self_test = self_test,
        target_compatible_with = select({
            Label("//rules:has_" + processor): [],
            "//conditions:default": [Label("//rules:missing_gpu")],
        }),
    )
