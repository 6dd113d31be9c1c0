fabmark_component(trials
  SOURCES collective_trial.cpp overlap.cpp scenario.cpp sweep.cpp sweep_options.cpp test_data.cpp
  USES fabmark_job)
