add_library(slow_finalize MODULE slow_finalize.cpp)

fabmark_test(SOURCES end_of_job_test.cpp RUNS fabmark-links slow_finalize)
target_compile_definitions(bench_launch_test PRIVATE FABMARK_SLOW_FINALIZE="$<TARGET_FILE:slow_finalize>")
