fabmark_component(harness
  SOURCES histogram.cpp launch.cpp measure.cpp options.cpp reporter.cpp
  USES fabmark_cli fabmark_results)
