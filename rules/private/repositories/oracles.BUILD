exports_files([".component"])

filegroup(
    name = "files",
    srcs = glob(
        ["**"],
        exclude = ["bin/**"],
    ),
    visibility = ["//visibility:public"],
)
