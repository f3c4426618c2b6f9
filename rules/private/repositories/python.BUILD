exports_files(["bin/python3"])

filegroup(
    name = "files",
    srcs = ["bin/python3"] + glob(["lib/**"]),
    visibility = ["//visibility:public"],
)
