add_library(test_support STATIC files.cpp process.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PUBLIC FABMARK_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                               FABMARK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               FABMARK_SANITIZE="${FABMARK_SANITIZE}")
target_link_libraries(test_support PUBLIC fabmark_util GTest::gmock PRIVATE libcsv)
