cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

find_package(ckb REQUIRED)
file(WRITE "${CMAKE_BINARY_DIR}/archs.txt" "${ckb_ARCHS}")

add_executable(static main.cpp)
target_link_libraries(static PRIVATE ckb::ckb)

add_executable(shared main.cpp)
target_link_libraries(shared PRIVATE ckb::shared)
