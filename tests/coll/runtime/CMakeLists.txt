# Tests that all ranks of a job run together. launch_test.cpp starts this under mpirun.
add_executable(collective_ranks ranks_main.cpp choices_test.cpp layouts_test.cpp lifetimes_test.cpp plans_test.cpp
                                results_test.cpp training_test.cpp)
target_link_libraries(collective_ranks PRIVATE fabmark_coll test_support)
target_link_options(collective_ranks PRIVATE LINKER:--wrap=fi_fabric,--wrap=process_vm_readv)

add_executable(plan_costs EXCLUDE_FROM_ALL plan_costs.cpp)
target_link_libraries(plan_costs PRIVATE fabmark_coll)

foreach(example IN ITEMS allgather_add gradient_buckets)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/examples/${example}.cpp)
  target_link_libraries(example_${example} PRIVATE fabmark::fabmark)
endforeach()

fabmark_test(
  SOURCES launch_test.cpp parts_test.cpp
  USES fabmark_coll test_strict
  RUNS collective_ranks example_allgather_add example_gradient_buckets)
