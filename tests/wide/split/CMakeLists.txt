cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

find_package(ckb REQUIRED)
add_executable(main main.cpp)
target_link_libraries(main PRIVATE ckb::ckb)
