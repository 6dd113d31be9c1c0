cmake_minimum_required(VERSION 3.22)
project(fabmark VERSION 0.1.0 DESCRIPTION "Benchmarks for communication over libfabric" LANGUAGES C CXX)

option(FABMARK_MPI "Build the library and the programs that run under mpirun, if MPI is found" ON)
option(FABMARK_TESTS "Build the tests" OFF)
option(FABMARK_WERROR "Treat compiler warnings as errors" OFF)
set(FABMARK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(Targets)

add_subdirectory(src)
add_subdirectory(benchmarks)

if(FABMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
