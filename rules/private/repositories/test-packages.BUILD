exports_files([
    "py.py",
    "native/libz.so.1",
])

filegroup(
    name = "files",
    srcs = glob(
        ["**"],
        exclude = [".component"],
    ),
    visibility = ["//visibility:public"],
)
