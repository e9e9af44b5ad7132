cmake_minimum_required(VERSION 3.25)
project(Copyscope VERSION 0.1.0 LANGUAGES CXX)

option(COPYSCOPE_CUDA "Build the GPU parts if a CUDA toolkit is found" ON)
option(COPYSCOPE_TESTS "Build the tests and benchmarks" ON)
set(COPYSCOPE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/resources/cmake)
include(Toolchain)
include(Dependencies)
include(Targets)

add_subdirectory(profiling)
add_subdirectory(engine)
if(COPYSCOPE_HAS_WINDOW)
  add_subdirectory(gui)
endif()

include(Install)

if(COPYSCOPE_HAS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
