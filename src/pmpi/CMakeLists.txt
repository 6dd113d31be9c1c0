add_subdirectory(common)

# libfabmark-mpi.so. The collective library calls MPI_, so that profilers see it. Here it must not call the
# functions that it replaces, so this links copies of it that call PMPI_.
foreach(component IN ITEMS fabmark_coll fabmark_mpi_bootstrap)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/lib${component}.a)
  add_custom_command(OUTPUT ${copy}
                     COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DFROM=$<TARGET_FILE:${component}>
                             -DTO=${copy} -P ${CMAKE_CURRENT_SOURCE_DIR}/call_pmpi.cmake
                     DEPENDS ${component} call_pmpi.cmake VERBATIM)
  # With link-time optimisation, objcopy would not reach the names.
  target_compile_options(${component} PRIVATE -fno-lto)
  list(APPEND copies ${copy})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fabmark_pmpi SHARED ${sources} ${copies})
# Compiled by itself, it calls the C functions by their names, where a profiler that is loaded first sees them.
set_source_files_properties(fortran_functions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-lto)
target_link_libraries(fabmark_pmpi PRIVATE ${copies} fabmark_lowering fabmark_bootstrap fabmark_pmpi_common
                                           MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_link_options(fabmark_pmpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs
                                        LINKER:--as-needed)

# It loads the libfabric that it was built with, wherever that is.
list(GET libfabric_LINK_LIBRARIES 0 libfabric)
target_compile_definitions(fabmark_pmpi PRIVATE FABMARK_LIBFABRIC="${libfabric}.1")

set_target_properties(fabmark_pmpi PROPERTIES
  OUTPUT_NAME fabmark-mpi
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
