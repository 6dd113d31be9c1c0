cmake_minimum_required(VERSION 3.22)
project(fabmark VERSION 0.2.0 DESCRIPTION "Benchmarks for communication over libfabric" LANGUAGES C CXX)

option(FABMARK_MPI "Build the library and the programs that run under mpirun, if MPI is found" ON)
option(FABMARK_TESTS "Build the tests" OFF)
option(FABMARK_WERROR "Treat compiler warnings as errors" OFF)
set(FABMARK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

# Making the manual pages runs each program, which a sanitizer's reports on libraries would fail.
include(CMakeDependentOption)
cmake_dependent_option(FABMARK_INSTALL "Make manual pages and completions, and the rules to install and pack" ON
                       "PROJECT_IS_TOP_LEVEL;NOT FABMARK_SANITIZE" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(Cuda)
include(Targets)
include(FabtestsNames)

add_subdirectory(src)
add_subdirectory(benchmarks)

if(FABMARK_INSTALL)
  include(Install)
  include(Packages)
endif()

if(FABMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
