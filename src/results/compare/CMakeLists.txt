fabmark_component(compare
  SOURCES comparison.cpp curves.cpp escape.cpp regression_detector.cpp link_diagnosis.cpp link_rows.cpp
          matching.cpp metric.cpp row_key.cpp rank_statistics.cpp result_set.cpp log_costs.cpp
          verdict_formats.cpp verdict_text.cpp
  USES fabmark_import)
