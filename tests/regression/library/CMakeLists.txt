# Runs CK's own CMake files, shard generator included, and writes the sources that they name to
# sources.txt. It builds nothing.
cmake_minimum_required(VERSION 3.20)
project(ck_instance_sources NONE)

function(add_instance_library name)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    file(APPEND "${CMAKE_BINARY_DIR}/sources.txt" "${source}\n")
  endforeach()
endfunction()

set(PROJECT_SOURCE_DIR "${CK_ROOT}")
set(CMAKE_MODULE_PATH "${CK_ROOT}/cmake")
set(DL_KERNELS ON)

file(GLOB folders "${CK_ROOT}/library/src/tensor_operation_instance/gpu/grouped_conv*")
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  add_subdirectory("${folder}" "${name}")
endforeach()
