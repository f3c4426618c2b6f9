# The entry point for Bazel 7 with --noenable_bzlmod. The tests need Bazel 9.
workspace(name = "ckb")

load("//rules:workspace.bzl", "ckb_catalog", "ckb_toolchain")

ckb_toolchain()

ckb_catalog(
    name = "starter",
    srcs = ["//kernels:starter.yaml"],
)
