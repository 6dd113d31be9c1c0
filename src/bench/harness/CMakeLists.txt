fabmark_component(harness
  SOURCES histogram.cpp launch.cpp measure.cpp options.cpp reporter.cpp sweep.cpp table_printer.cpp
  USES fabmark_cli fabmark_schema)
