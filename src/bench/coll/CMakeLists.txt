fabmark_component(bench_coll
  SOURCES collective_trial.cpp overlap.cpp scenario.cpp sweep.cpp sweep_options.cpp test_data.cpp
  USES fabmark_launch)
