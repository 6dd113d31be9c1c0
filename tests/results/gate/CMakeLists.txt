add_library(gate_resampling STATIC resampling.cpp)
target_link_libraries(gate_resampling PUBLIC fabmark_gate)
fabmark_test(SOURCES stopping_rule_test.cpp USES gate_resampling)

# For scripts/figures/gate.
add_executable(gate_resample resample.cpp)
target_link_libraries(gate_resample PRIVATE gate_resampling)
