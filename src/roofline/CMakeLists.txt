fabmark_component(roofline SOURCES copy_trial.cpp USES fabmark_harness fabmark_kernels)
