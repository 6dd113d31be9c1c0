fabmark_component(memcpy
  SOURCES copy_benchmark.cpp copy_trial.cpp device_trial.cpp
  USES fabmark_device fabmark_harness fabmark_cpu)
