"""ckb's public rules and providers."""

load("//rules/private:library.bzl", _ckb_library = "ckb_library")
load("//rules/private:package.bzl", _ckb_package = "ckb_package")
load("//rules/private:providers.bzl", _CkbLibraryInfo = "CkbLibraryInfo")
load("//rules/private:report.bzl", _ckb_report = "ckb_report")
load("//rules/private:toolchain.bzl", _hip_toolchain = "hip_toolchain")

CkbLibraryInfo = _CkbLibraryInfo
ckb_library = _ckb_library
ckb_package = _ckb_package
ckb_report = _ckb_report
hip_toolchain = _hip_toolchain
