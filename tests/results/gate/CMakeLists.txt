add_library(gate_resampling STATIC resampling.cpp)
target_link_libraries(gate_resampling PUBLIC fabmark_gate)
fabmark_test(SOURCES command_runner_test.cpp stopping_rule_test.cpp USES gate_resampling RUNS fabmark-ab)

# For scripts/figures/gate.
add_executable(gate_resample resample.cpp)
target_link_libraries(gate_resample PRIVATE gate_resampling)
