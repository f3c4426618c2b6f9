# Builds CK's client examples for grouped convolutions, from CK's own CMake files. CK's top-level
# file is not used, because its other examples link libraries that are not convolutions.
cmake_minimum_required(VERSION 3.21)
project(ck_clients CXX)

find_package(composable_kernel 1.0.0 REQUIRED COMPONENTS device_conv_operations)

foreach(example 07_grouped_convnd_fwd 10_grouped_convnd_bwd_data 11_grouped_conv_bwd_weight)
  add_subdirectory("${EXAMPLES}/${example}" "${example}")
endforeach()

add_executable(print_factories "${PRINT_FACTORIES}")
target_include_directories(print_factories PRIVATE .)
# With this, CK's headers declare the functions of all archs.
target_compile_definitions(print_factories PRIVATE CK_USE_WMMA)
target_compile_options(print_factories PRIVATE --cuda-host-only)
target_link_libraries(print_factories PRIVATE composable_kernel::device_conv_operations)
