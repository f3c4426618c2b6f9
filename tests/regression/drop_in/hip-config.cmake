# The pinned toolchain has no CMake package. This gives the one target of ROCm's that CK's has.
if(NOT TARGET hip::device)
  get_filename_component(_rocm "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(hip::device INTERFACE IMPORTED)
  target_compile_options(hip::device INTERFACE
    -xhip
    "--offload-arch=${GPU_TARGETS}"
    "--hip-path=${_rocm}/hip"
    "--rocm-device-lib-path=${_rocm}/bitcode")
  target_link_libraries(hip::device INTERFACE "${_rocm}/lib/libamdhip64.so")
endif()
