add_library(stand_in MODULE device.cpp memory.cpp)
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                            ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(stand_in PRIVATE fmt::fmt)
# It runs every thread of every kernel.
target_compile_options(stand_in PRIVATE -O1 -fno-strict-aliasing)

# A test that includes stand_in/stand_in.hpp links this.
add_library(test_stand_in INTERFACE)
add_dependencies(test_stand_in stand_in)
target_link_libraries(test_stand_in INTERFACE test_strict)
target_compile_definitions(test_stand_in INTERFACE FABMARK_STAND_IN="$<TARGET_FILE:stand_in>")
