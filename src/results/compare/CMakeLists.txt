fabmark_component(compare
  SOURCES comparison.cpp curves.cpp escape.cpp regression_detector.cpp link_diagnosis.cpp link_rows.cpp
          matching.cpp metric.cpp row_key.cpp rank_tests.cpp result_set.cpp log_costs.cpp shift.cpp
          verdict_formats.cpp verdict_text.cpp
  USES fabmark_import)
