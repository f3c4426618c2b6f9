# ckb needs x86-64 Linux with Python 3.9, and the test needs a compiler with C++20.
bcr_test_module:
  module_path: tests/cc_consumer
  matrix:
    platform: [debian12, ubuntu2404]
    bazel: [9.x]
  tasks:
    link_and_run:
      name: Link a library into a C++ test
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      test_targets: ["//app:test"]
