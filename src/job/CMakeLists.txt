fabmark_component(job
  SOURCES job.cpp launcher.cpp liveness.cpp roll_call.cpp start_line.cpp
  USES fabmark_bootstrap fabmark_collective fabmark_harness)
