# The baseline: CK's instance files as CK's own build compiles them, with all archs in one command.
cmake_minimum_required(VERSION 3.21)
project(baseline CXX)

foreach(source archs IN ZIP_LISTS SOURCES GPU_TARGETS)
  # Of a list with commas, clang builds only the first arch.
  string(REPLACE "," ";" archs ${archs})
  list(TRANSFORM archs PREPEND --offload-arch=)
  set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS ${archs})
endforeach()

add_library(instances STATIC ${SOURCES})
set_target_properties(instances PROPERTIES
  CXX_STANDARD 20
  CXX_EXTENSIONS OFF
  CXX_SCAN_FOR_MODULES OFF
  POSITION_INDEPENDENT_CODE ON)
target_include_directories(instances PRIVATE ${INCLUDES})
target_compile_definitions(instances PRIVATE ${MACROS})
target_compile_options(instances PRIVATE -xhip --offload-compress "SHELL:${HIP_FLAGS}")
