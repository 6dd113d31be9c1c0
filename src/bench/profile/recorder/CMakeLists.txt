# The library that fabmark-profile loads into the user's program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fabmark_recorder MODULE ${sources})
target_link_libraries(fabmark_recorder PRIVATE fabmark_pmpi_common fabmark_workload nlohmann_json::nlohmann_json
                                               ${CMAKE_DL_LIBS})
set(exports ${PROJECT_SOURCE_DIR}/src/pmpi/exports.map)
target_link_options(fabmark_recorder PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs)
# It is loaded with the program, so its thread-local variables need no call to find.
target_compile_options(fabmark_recorder PRIVATE -ftls-model=initial-exec)
set_target_properties(fabmark_recorder PROPERTIES OUTPUT_NAME fabmark-recorder LINK_DEPENDS ${exports}
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/fabmark)
