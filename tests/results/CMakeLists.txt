fabmark_test(
  SOURCES compare/comparison_test.cpp compare/statistics_test.cpp html/report_test.cpp
          html/samples_test.cpp
          import/nccl_test.cpp import/result_files_test.cpp import/tool_output_test.cpp
          link_diagnosis_test.cpp programs_test.cpp schema/output_test.cpp
  USES fabmark_html
  RUNS fabmark-ab fabmark-compare fabmark-pingpong fabmark-report)
