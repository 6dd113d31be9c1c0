fabmark_component(launch SOURCES common_start.cpp job.cpp launcher.cpp USES fabmark_coll fabmark_harness)
