# Builds CK's client examples for grouped convolutions, from CK's own CMake files. CK's top-level
# file is not used, because its other examples link libraries that are not convolutions.
cmake_minimum_required(VERSION 3.21)
project(drop_in CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(composable_kernel REQUIRED COMPONENTS device_conv_operations)

foreach(example 07_grouped_convnd_fwd 10_grouped_convnd_bwd_data 11_grouped_conv_bwd_weight)
  add_subdirectory("${CK_ROOT}/client_example/${example}" "${example}")
endforeach()

add_executable(print_factory print_factory.cpp)
target_link_libraries(print_factory PRIVATE composable_kernel::device_conv_operations)
