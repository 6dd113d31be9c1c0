fabmark_component(roofline
  SOURCES copy_trial.cpp device_sweep.cpp device_trial.cpp
  USES fabmark_device fabmark_harness fabmark_kernels)
