exports_files(["bin/cmake"])

filegroup(
    name = "files",
    srcs = [
        "bin/cmake",
        "bin/ninja",
        "bin/pkgconf",
    ] + glob(
        [
            "lib/*.so.*",
            "share/cmake-*/Modules/**",
            "share/cmake-*/Templates/**",
        ],
        exclude = ["**/* *"],
    ),
    visibility = ["//visibility:public"],
)
