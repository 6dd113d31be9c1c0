add_library(checker STATIC checker.cpp instruction_checker.cpp lowered_job.cpp model.cpp node_counts.cpp races.cpp)
target_include_directories(checker PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(checker PUBLIC fabmark_lowering)
target_compile_options(checker PRIVATE -O2) # it runs the steps of 4096 ranks

fabmark_test(SOURCES checker_test.cpp instruction_checker_test.cpp node_counts_test.cpp USES checker)

add_executable(node_counts print_counts.cpp)
target_link_libraries(node_counts PRIVATE checker)
