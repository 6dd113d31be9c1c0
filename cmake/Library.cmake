# libfabmark, for users: all that include/fabmark declares. The programs link the components themselves.
set(defining_components fabmark_coll fabmark_cpu fabmark_layout fabmark_mpi_layout)
add_library(fabmark SHARED)
add_library(fabmark::fabmark ALIAS fabmark)
foreach(component IN LISTS defining_components)
  target_sources(fabmark PRIVATE $<TARGET_OBJECTS:${component}>)
endforeach()
target_link_libraries(fabmark PUBLIC MPI::MPI_CXX PRIVATE ${defining_components})
target_include_directories(fabmark INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(fabmark INTERFACE cxx_std_20)
target_link_options(fabmark PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

# Option structs may grow in a minor release, which keeps sources working but not binaries.
set_target_properties(fabmark PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
