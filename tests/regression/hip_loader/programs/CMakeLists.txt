cmake_minimum_required(VERSION 3.21)
project(programs CXX)

find_package(ckb REQUIRED)
add_link_options(-Wl,--as-needed)
foreach(library ckb shared)
  add_executable(${library} print_device.cpp)
  target_link_libraries(${library} PRIVATE ckb::${library})
endforeach()
