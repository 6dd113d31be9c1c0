add_library(gate_resampling STATIC resampling.cpp)
target_link_libraries(gate_resampling PUBLIC fabmark_gate)
fabmark_test(SOURCES command_runner_test.cpp few_launches_test.cpp stopping_rule_test.cpp USES gate_resampling RUNS fabmark-ab)

# For scripts/figures/gate.
add_executable(gate_resample resample.cpp)
target_link_libraries(gate_resample PRIVATE gate_resampling)

add_executable(gate_few_launches EXCLUDE_FROM_ALL few_launches.cpp)
target_link_libraries(gate_few_launches PRIVATE fabmark_compare)
