fabmark_test(
  SOURCES comparison_test.cpp link_diagnosis_test.cpp programs_test.cpp result_files_test.cpp statistics_test.cpp
          tool_output_test.cpp
  USES fabmark_html
  RUNS fabmark-ab fabmark-compare fabmark-report)
